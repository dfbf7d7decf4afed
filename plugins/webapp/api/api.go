// Package api is the HTTP API of the web app, as docs/http-api.md describes it.
// It turns requests into calls of other plugins' services, and decides nothing
// about a turn.
package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"dsh.local/plugins/headless"
	"dsh.local/plugins/session"
	"dsh.local/plugins/settings/secrets"
	"dsh.local/plugins/webserver"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/install"
	"dsh.local/runtime/textfile"
)

// Prefix starts every path.
const Prefix = "/api/v1"

// maxBody limits a request, in bytes. It has room for the longest task of dsh run, as JSON.
const maxBody = 2 * textfile.Limit

// Codes of the API's own errors.
const (
	codeBadRequest  = "BAD_REQUEST"
	codeTooLarge    = "TOO_LARGE"
	codeNotFound    = "NOT_FOUND"
	codeUnavailable = "SERVICE_UNAVAILABLE"
)

type server struct {
	c       *cordis.Context
	changes *changes
	asks    asks
	secrets *secrets.Rows

	handles  sync.Map // a session's id to the agent.Handle that this plugin owns
	resuming sync.Mutex
	progress atomic.Pointer[install.Event] // of the install under way

	liveTitles *session.Fold[string]
	titles     sync.Map // a stored session's id to its cachedTitle
	readings   sync.Map // and to a weak pointer to its last reading
	catalogs   atomic.Pointer[catalogs]
}

// New returns the API. It answers approvals and questions, and owns the agents
// that it starts, for as long as the plugin of c runs.
func New(c *cordis.Context) http.Handler {
	s := &server{c: c, changes: watch(c), secrets: secrets.NewRows(c), liveTitles: session.NewFold(c, keepTitle)}
	s.answerForUser()

	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+Prefix+path, handler)
	}
	return webserver.RequireToken(http.MaxBytesHandler(mux, maxBody))
}

func (s *server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /events": http.HandlerFunc(s.stream),

		"GET /workspaces":         query(s.listWorkspaces),
		"POST /workspaces":        call(s.addWorkspace),
		"DELETE /workspaces/{id}": act(s.removeWorkspace),

		"GET /sessions":                     query(s.listSessions),
		"POST /sessions":                    call(s.createSession),
		"GET /sessions/{id}/events":         query(s.earlierEvents),
		"GET /sessions/{id}/requests/{seq}": query(s.exactRequest),
		"GET /sessions/{id}/team":           query(s.team),
		"GET /sessions/{id}/export":         http.HandlerFunc(s.export),
		"POST /sessions/{id}/messages":      call(s.send),
		"DELETE /sessions/{id}/queue/{m}":   act(s.unqueue),
		"POST /sessions/{id}/cancel":        act(s.cancel),
		"POST /sessions/{id}/fork":          call(s.fork),
		"PUT /sessions/{id}/title":          act(s.rename),
		"PUT /sessions/{id}/archived":       act(s.setArchived),
		"GET /images":                       http.HandlerFunc(s.image),
		"GET /defaults":                     query(s.defaults),
		"GET /asks":                         query(s.listAsks),
		"POST /asks/{id}":                   act(s.answer),

		"GET /plugins":         query(s.listPlugins),
		"GET /plugins/graph":   query(s.graph),
		"GET /plugins/logs":    query(s.logs),
		"GET /plugins/config":  query(s.readConfig),
		"PUT /plugins/config":  act(s.saveConfig),
		"PUT /plugins/enabled": act(s.toggle),
		"POST /plugins/reload": act(s.reload),
		"GET /packages":        query(s.listPackages),
		"POST /packages":       call(s.changePackages),

		"GET /agents":          query(s.listAgents),
		"POST /agents":         call(s.saveAgent),
		"DELETE /agents/{id}":  act(s.deleteAgent),
		"PUT /agents/order":    act(s.arrangeAgents),
		"GET /tools":           query(s.listTools),
		"GET /skills":          query(s.listSkills),
		"GET /skills/file":     query(s.readSkill),
		"POST /skills/preview": call(s.previewSkill),
		"POST /skills":         call(s.saveSkill),
		"DELETE /skills/file":  act(s.deleteSkill),
		"PUT /skills/order":    act(s.arrangeSkills),

		"GET /models":            query(s.listModels),
		"GET /models/info":       query(s.describeModel),
		"PUT /models/default":    act(s.saveDefaultModel),
		"GET /providers":         query(s.listProviders),
		"POST /providers":        act(s.saveProvider),
		"DELETE /providers/{id}": act(s.removeProvider),
	}
}

// none is the body of a request or an answer that has nothing to say.
type none = struct{}

// call serves a function from one JSON value to another.
func call[In, Out any](fn func(*http.Request, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		switch err := json.NewDecoder(r.Body).Decode(&in); {
		case errors.As(err, new(*http.MaxBytesError)):
			fail(w, cordis.Errorf(codeTooLarge, "the request is over %d MiB; save a long text in a file, and name that", maxBody>>20))
			return
		case err != nil && !errors.Is(err, io.EOF):
			fail(w, cordis.Errorf(codeBadRequest, "the request's body cannot be read: %w", err))
			return
		}
		if out, err := fn(r, in); err != nil {
			fail(w, err)
		} else {
			reply(w, http.StatusOK, out)
		}
	})
}

// query is call for a function that takes no body.
func query[Out any](fn func(*http.Request) (Out, error)) http.Handler {
	return call(func(r *http.Request, _ none) (Out, error) { return fn(r) })
}

// act is call for a function that has no result.
func act[In any](fn func(*http.Request, In) error) http.Handler {
	return call(func(r *http.Request, in In) (none, error) { return none{}, fn(r, in) })
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has left
}

type failure struct {
	Error string `json:"error"`
	Code  string `json:"code,omitempty"`
}

func fail(w http.ResponseWriter, err error) {
	status, code := http.StatusBadRequest, cordis.Code(err)
	switch code {
	case codeTooLarge:
		status = http.StatusRequestEntityTooLarge
	case codeNotFound, session.CodeNotFound, headless.CodeNoCommand:
		status = http.StatusNotFound
	case session.CodeLocked:
		status = http.StatusConflict
	case codeUnavailable:
		status = http.StatusServiceUnavailable
	}
	reply(w, status, failure{cordis.Message(err), code})
}

// need looks a service up for one request, since any of them may come and go.
func need[T any](s *server, key cordis.Key[T]) (T, error) {
	service, ok := key.Lookup(s.c)
	if !ok {
		return service, cordis.Errorf(codeUnavailable, "no running plugin provides %s; see Plugins", key.Name())
	}
	return service, nil
}

// list keeps an empty list from being sent as null.
func list[T any](items []T, err error) ([]T, error) {
	if items == nil {
		items = []T{}
	}
	return items, err
}

// number reads a query parameter that counts something.
func number(r *http.Request, name string, fallback int) (n int, err error) {
	text := r.FormValue(name)
	if text == "" {
		return fallback, nil
	}
	if n, err = strconv.Atoi(text); err != nil || n < 0 {
		return 0, cordis.Errorf(codeBadRequest, "%s must be a whole number from 0, not %q", name, text)
	}
	return n, nil
}
