//go:build unix

package test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/settings/secrets"
)

// Try calls the web app's API.
func (s *site) Try(method, path string, body any) (status int, answer gjson.Result) {
	s.t.Helper()
	data, err := json.Marshal(body)
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.Base+"/api/v1"+path, bytes.NewReader(data))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, gjson.ParseBytes(text)
}

// API is Try for a call that must succeed.
func (s *site) API(method, path string, body any) gjson.Result {
	s.t.Helper()
	status, answer := s.Try(method, path, body)
	require.Equal(s.t, http.StatusOK, status, answer.Raw)
	return answer
}

// Follow yields the name and the data of each server-sent event.
func (s *site) Follow(query string) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		response := s.Open("/api/v1/events?"+query, "")
		defer response.Body.Close()
		for lines, name := bufio.NewReader(response.Body), ""; ; {
			line, err := lines.ReadString('\n')
			require.NoError(s.t, err)
			if rest, ok := strings.CutPrefix(line, "event: "); ok {
				name = strings.TrimSpace(rest)
			} else if data, ok := strings.CutPrefix(line, "data: "); ok && !yield(name, gjson.Parse(data)) {
				return
			}
		}
	}
}

func TestTheEventStreamResumesWithoutAGapAndPagesBack(t *testing.T) {
	const turns = 120
	s := newUser(t).ServeWith(scripted.New(scripted.Reply{Text: "one two three", Chunks: 3}), idlePlugin)
	id := s.API("POST", "/sessions", nil).Get("id").Str
	for i := range turns {
		s.API("POST", "/sessions/"+id+"/messages", object{"text": fmt.Sprint("turn ", i)})
	}
	records := func(page gjson.Result) (seqs []int64) {
		for _, seq := range page.Get(`events.#(type!="assistant/chunk")#.seq`).Array() {
			seqs = append(seqs, seq.Int())
		}
		return seqs
	}

	// This client hangs up after each page.
	var followed []int64
	var next int64
	for ended := 0; ended < turns; {
		for name, page := range s.Follow(fmt.Sprintf("session=%s&from=%d", id, next)) {
			if name == "events" {
				require.Equal(t, next, page.Get("from").Int())
				followed, next = append(followed, records(page)...), page.Get("next").Int()
				ended += len(page.Get(`events.#(type=="turn/end")#`).Array())
				break
			}
		}
	}

	var paged []int64
	var pages int
	for before := next; before > 0; pages++ {
		page := s.API("GET", fmt.Sprintf("/sessions/%s/events?before=%d", id, before), nil)
		assert.False(t, page.Get(`events.#(type=="assistant/chunk")`).Exists())
		paged, before = slices.Concat(records(page), paged), page.Get("from").Int()
	}
	assert.Greater(t, pages, 1)
	assert.Equal(t, followed, paged)
	assert.Contains(t, s.Ask("/api/v1/sessions/"+id+"/export?format=md", ""), "turn 119")
}

func TestAStoredSessionIsReadAgainOnceItHasGrown(t *testing.T) {
	u := newUser(t)
	id := strings.TrimSpace(strings.TrimPrefix(u.Task(say("first answer")).Err, "dsh: session"))
	logs, err := filepath.Glob(filepath.Join(u.Home, "sessions", "*", id, "session.jsonl*"))
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(logs[0], time.Time{}, time.Now().Add(-time.Hour)))
	s := u.Serve(idlePlugin)
	for name := range s.Follow("session=" + id) {
		if name == "state" { // the stream holds what it has read
			u.Run("run", "--resume", id, "a second task")
			assert.Contains(t, s.API("GET", "/sessions/"+id+"/events", nil).Raw, "a second task")
			break
		}
	}
}

func TestTheAPIKeepsSecretsOutOfThePage(t *testing.T) {
	u := newUser(t)
	s := u.Serve(`
import z from '@deepseek-ai/schemastery'
export const Config = z.object({ phrase: z.string().role('secret'), level: z.union(['a', 'b']).default('a'), count: z.natural() })
export function apply(ctx, config) { ctx.logger.info(config.level + ' ' + config.phrase + ' ' + config.phrase?.length) }`)
	s.API("PUT", "/plugins/config", object{"id": "subject", "value": object{"phrase": "open-sesame", "githubToken": "a-long-one"}})
	form := s.API("GET", "/plugins/config?id=subject", nil)
	assert.Equal(t, secrets.Mask, form.Get("value.phrase").Str)
	assert.JSONEq(t, `{"enum": ["a", "b"], "default": "a"}`, form.Get("schema.properties.level").Raw)

	edited := object{"phrase": secrets.Mask, "githubToken": secrets.Mask, "level": "b"}
	s.API("PUT", "/plugins/config", object{"id": "subject", "value": edited})
	assert.Contains(t, s.API("GET", "/plugins/logs?id=subject", nil).Raw, "b [redacted] 11")
	s.API("PUT", "/plugins/config", object{"id": "subject", "value": object{"phrase": "open-barley"}})

	s.API("POST", "/providers", object{"id": "mine", "baseURL": s.Base, "apiKey": "key-of-mine", "models": []object{{"id": "m"}}})
	assert.True(t, s.API("GET", "/providers", nil).Get(`#(id=="mine").hasKey`).Bool())

	// After a restart, a row that is off has not been asked for its schema.
	s.API("PUT", "/plugins/enabled", object{"id": "subject", "enabled": false})
	for range 2 {
		for _, path := range []string{"/plugins", "/plugins/config?id=subject", "/plugins/logs?id=subject", "/providers", "/models"} {
			assert.NotRegexp(t, "sesame|barley|a-long-one|key-of-mine|"+apiKey, s.API("GET", path, nil).Raw, path)
		}
		s.Stop()
		s = u.Serve(idlePlugin)
	}
}

func TestTheSecretsInAProvidersAddressStayOnTheServer(t *testing.T) {
	u := newUser(t)
	s := u.Serve(idlePlugin)
	address := strings.Replace(s.Base, "//", "//me:open-sesame@", 1) + "/v1?api-key=open-barley"
	s.API("POST", "/providers", object{"id": "mine", "baseURL": address, "apiKey": "key-of-mine"})
	shown := s.API("GET", "/providers", nil).Get(`#(id=="mine").baseURL`).Str
	assert.NotRegexp(t, "sesame|barley", shown+s.API("GET", "/models", nil).Raw)

	s.API("POST", "/providers", object{"id": "mine", "baseURL": shown, "displayName": "Mine"})
	assert.Contains(t, u.Read(filepath.Join(u.Home, "settings.yaml")), address)
	assert.True(t, s.API("GET", "/providers", nil).Get(`#(id=="mine").hasKey`).Bool())
	status, _ := s.Try("POST", "/providers", object{"id": "mine", "baseURL": strings.Replace(shown, "127.0.0.1", "localhost", 1)})
	assert.Equal(t, http.StatusBadRequest, status, "the secrets do not follow to another server")
}

func TestTheAPIDescribesTheConfigOfEveryBuiltInRow(t *testing.T) {
	s := newUser(t).Serve(idlePlugin)
	for _, id := range s.API("GET", "/plugins", nil).Get(`rows.#(state=="active")#|#(builtin==true)#.id`).Array() {
		assert.True(t, s.API("GET", "/plugins/config?id="+url.QueryEscape(id.Str), nil).Get("schema").Exists(), id.Str)
	}
	schema := s.API("GET", "/plugins/config?id=webserver", nil).Get("schema")
	assert.Equal(t, "integer", schema.Get("properties.port.type").Str)
	assert.EqualValues(t, 3080, schema.Get("default.port").Int())
}

func TestTheAPIInstallsUpdatesAndRemovesAPlugin(t *testing.T) {
	u := newUser(t)
	s := u.Serve(idlePlugin)
	await := func(path, query, want string) {
		t.Helper()
		assert.Eventually(t, func() bool { return s.API("GET", path, nil).Get(query).Str == want }, patience, 30*time.Millisecond, want)
	}
	for _, action := range []string{"add", "update"} {
		name := "file:" + u.Package("extra", fmt.Sprintf(`export function apply(ctx) { ctx.logger.info(%q) }`, action))
		if action == "update" {
			name = "extra"
		}
		s.API("POST", "/packages", object{"action": action, "name": name})
		await("/plugins/logs?id=extra", "@reverse.#(text=="+quote(action)+").text", action)
	}
	s.API("POST", "/packages", object{"action": "remove", "name": "extra"})
	await("/plugins", `rows.#(id=="extra").id`, "")
	assert.Empty(t, s.API("GET", "/packages", nil).Get("installed").Array())
}

func TestTheAPIWritesASkillWhereItsPreviewSays(t *testing.T) {
	u := newUser(t)
	s := u.Serve(idlePlugin)
	draft := object{"name": "notes", "description": "Write notes", "content": "Be brief.", "scope": "project", "cwd": u.Work}
	path := s.API("POST", "/skills/preview", draft).Get("path").Str
	assert.Equal(t, filepath.Join(u.Work, ".dsh", "skills", "notes", "SKILL.md"), path)
	s.API("POST", "/skills", draft)
	assert.Contains(t, u.Read(path), "Be brief.")
	s.API("DELETE", "/skills/file?"+url.Values{"path": {path}, "cwd": {u.Work}}.Encode(), nil)
	assert.NoFileExists(t, path)
}

func TestTheAPISaysWhatIsWrongWithARequest(t *testing.T) {
	u := newUser(t)
	s := u.Serve(idlePlugin, "--patch", u.Write("last.yml", "- {id: subject, config: {a: 1}}"))
	messages := "/sessions/" + s.API("POST", "/sessions", nil).Get("id").Str + "/messages"
	s.API("PUT", "/plugins/enabled", object{"id": "skill", "enabled": false})
	for _, c := range []struct {
		method, path string
		body         any
		status       int
		says         string
	}{
		{"POST", messages, object{"text": " "}, 400, "empty"},
		{"POST", messages, object{"text": 5}, 400, "body cannot be read"},
		{"POST", messages, object{"text": "/nope"}, 404, "no command /nope"},
		{"POST", messages, object{"text": "/compcat now"}, 404, `did you mean "/compact"`},
		{"POST", messages, object{"text": strings.Repeat("a", 32<<20)}, 413, "32 MiB"},
		{"POST", messages, object{"text": "/tmp is full"}, 200, ""},
		{"POST", "/sessions/absent/messages", object{"text": "hi"}, 404, "absent"},
		{"POST", "/sessions", object{"cwd": "no-such-folder"}, 400, "no-such-folder"},
		{"GET", "/sessions?limit=many", nil, 400, "whole number"},
		{"POST", "/asks/old", object{"allow": true}, 404, "withdrawn"},
		{"PUT", "/plugins/config", object{"id": "subject", "value": object{"a": 2}}, 400, "a later layer"},
		{"GET", "/skills", nil, 503, "skillLibrary"},
	} {
		status, answer := s.Try(c.method, c.path, c.body)
		assert.Equal(t, c.status, status, c.path)
		assert.Contains(t, answer.Get("error").Str, c.says)
	}
	assert.Equal(t, "401", s.Ask("/api/v1/sessions", "", "Authorization", ""))
}
