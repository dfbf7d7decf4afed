package patch_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/textfile"
)

const base = "- insert: [{id: tool-bash, name: bash, config: {shell: sh, limit: 5}}, {id: g, name: 'cordis:group', group: true, config: [{id: inner, name: x}]}]"

func layers(t *testing.T, texts ...string) (all []patch.Layer) {
	t.Helper()
	for i, text := range texts {
		layer, err := patch.Parse(fmt.Sprint("layer", i), []byte(text))
		require.NoError(t, err)
		all = append(all, layer)
	}
	return all
}

// outline spells each row as its id, its config, and "!" if it is disabled.
func outline(tree *patch.Tree) string {
	var rows []string
	for _, row := range tree.Rows {
		text := row.ID
		if !row.Group {
			text += string(row.Config)
		}
		if row.Disabled {
			text += "!"
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, " ")
}

func TestPatches(t *testing.T) {
	const bash = `tool-bash{"shell":"sh","limit":5}`
	const unchanged = bash + " g inner"
	for name, c := range map[string]struct{ text, rows, problem string }{
		"empty":              {"", unchanged, ""},
		"comments":           {"# later\n", unchanged, ""},
		"under []":           {"[] # none\r\n- id: tool-bash\r\n  disabled: true\r\n", bash + "! g inner", ""},
		"two documents":      {"[]\n---\n- {id: inner, disabled: 1}", bash + " g inner!", ""},
		"enabled again":      {"- {id: inner, disabled: true}\n- {id: inner, disabled: null}", unchanged, ""},
		"a disabled group":   {"- {id: g, disabled: true}", bash + " g! inner!", ""},
		"insert, then patch": {"- insert: [{id: a, name: a}]\n- {id: a, config: 1}", unchanged + " a1", ""},
		"into a group":       {"- {id: g, insert: [{id: a, name: a}]}\n- {id: a, config: 1}", unchanged + " a1", ""},
		"a group's rows":     {"- {id: g, config: [{id: a, name: a}]}", bash + " g a", ""},
		"no ids":             {"- insert: [{name: a}, {name: a}, {name: a, config: 1}]", unchanged + " a#1 a#21", ""},
		"the same row again": {"- {id: inner, config: 1}\n" + base, bash + " g inner1", ""},
		"whole config":       {"- {id: tool-bash, config: {limit: 1, shell: null}}", `tool-bash{"limit":1,"shell":null} g inner`, ""},

		"a dropped key":      {"- {id: tool-bash, config: {limit: 1}}", `tool-bash{"limit":1} g inner`, "drops shell (from layer0)"},
		"a conflict":         {"- insert: [{id: tool-bash, name: zsh}]", "g inner tool-bash", "replaces the different one that layer0 inserted"},
		"a group in itself":  {"- {id: g, insert: [{id: g, name: a}]}", unchanged, "has the id of a group around it"},
		"a mistyped id":      {"\n- {id: tool-bsah, disabled: true}", unchanged, `layer1: line 2: no row has the id "tool-bsah", so the item is skipped; did you mean "tool-bash"?`},
		"a mistyped key":     {"- {id: inner, disable: true}", unchanged, `did you mean "disabled"?`},
		"a mistyped insert":  {"- inserts: [{id: a, name: a}]", unchanged, `did you mean "insert"?`},
		"a row, not a patch": {"- {id: new, name: a}", unchanged, `a new row goes under "- insert:"`},
		"no, which is text":  {"- {id: inner, disabled: no}", unchanged + "!", "counts as true; write false"},
		"the wrong name":     {"- {id: inner, name: y, disabled: true}", unchanged, "is x, not y"},
		"into a plain row":   {"- {id: inner, insert: [{id: a, name: a}]}", unchanged, "no group"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := patch.Compose(layers(t, base, c.text), nil)
			assert.Equal(t, c.rows, outline(tree))
			if c.problem == "" {
				assert.Empty(t, tree.Problems)
			} else if assert.Len(t, tree.Problems, 1) {
				assert.Contains(t, tree.Problems[0].Text, c.problem)
			}
		})
	}
}

func TestValuesFollowTheJSONSchema(t *testing.T) {
	tree := patch.Compose(layers(t, `- insert:
  - id: a
    name: a
    config:
      z: &shared {word: yes, day: 2026-01-02}
      numbers: [0x10, 010, 1.5e3, "7", ~, True]
      merged: {<<: *shared, word: no}
      tagged: !!js process.cwd()
      literal: {__jsExpr: "1 + 1"}`), nil)
	assert.Equal(t, `a{"z":{"word":"yes","day":"2026-01-02"},"numbers":[16,10,1500,"7",null,true],`+
		`"merged":{"word":"no","day":"2026-01-02"},"tagged":{"__jsExpr":"process.cwd()"},"literal":{"__jsExpr":"1 + 1"}}`, outline(tree))

	config, err := tree.Rows[0].Evaluate(func(expression string) (any, error) { return len(expression), nil })
	require.NoError(t, err)
	assert.Contains(t, string(config), `"tagged":13,"literal":5}`)
}

func TestARowInheritsFromItsGroup(t *testing.T) {
	row := patch.Compose(layers(t, base, `
- {id: g, inject: [a], isolate: {db: true, cache: team}, required: true, disabled: !!js off}
- {id: inner, inject: {b: {n: 1}}, jsTimeoutMs: 1500}`), nil).Rows[2]
	assert.Equal(t, []string{"a", "b"}, row.Inject)
	assert.Equal(t, []patch.Isolation{{Service: "db", Label: "row g"}, {Service: "cache", Label: "label team"}}, row.Isolate)
	assert.Equal(t, []patch.Interception{{Service: "b", Config: []byte(`{"n":1}`)}}, row.Intercept)
	assert.Equal(t, []string{"off"}, row.DisabledIf)
	assert.True(t, row.Required)
	assert.Equal(t, 1500*time.Millisecond, row.JSLimit)
}

func TestATextThatIsNoLayerIsRefusedWithItsLine(t *testing.T) {
	for text, message := range map[string]string{
		"id: a":                     "line 1: expected a list",
		"- a":                       "line 1: expected an item",
		"- id: a\n  id: b":          `line 2: the key "id" is given twice`,
		"- id: a\n\tconfig: 1":      "on line 2, indent with spaces",
		"```yaml\n- id: a\n```":     "Markdown fence on line 1",
		"- id:\u00a0a\n  config: 1": "line 1 has a no-break space",
		"- config: !js a":           "unknown tag !js",
		"- config: !!js [a]":        "in quotes",
		"- config: {{name}}":        "in quotes",
		"- &a {config: [*a, *a]}":   "alias",
	} {
		_, err := patch.Parse("file.yml", []byte(text))
		require.ErrorContains(t, err, "file.yml: ", text)
		require.ErrorContains(t, err, message, text)
	}
}

func TestAnIncludeHasItsOwnIDs(t *testing.T) {
	include := func(path string, _ *patch.Layer) (patch.Layer, error) {
		switch path {
		case "rows":
			return patch.Parse(path, []byte("- {id: a, name: a}"))
		case "loop":
			return patch.Parse(path, []byte("- {id: i, name: 'cordis:include', config: {path: loop}}"))
		}
		return patch.Layer{}, fs.ErrNotExist
	}
	tree := patch.Compose(layers(t, `- insert:
  - {id: a, name: a}
  - {id: i, name: 'cordis:include', config: {path: rows, patches: [{id: a, config: 1}]}}
  - {id: j, name: 'cordis:include', config: {path: absent, initial: [{id: a, name: a}]}}
- {id: a, disabled: true}`), include)
	assert.Equal(t, "a! i i:a1 j j:a", outline(tree))

	tree = patch.Compose(layers(t, "- insert: [{id: i, name: 'cordis:include', config: {path: loop}}]"), include)
	require.ErrorContains(t, tree.Rows[len(tree.Rows)-1].Err, "include itself")
}

func TestADumpNamesLayersAndReadsBack(t *testing.T) {
	tree := patch.Compose(layers(t, base, "- id: inner\n  config: !!js a + b\n- insert:\n  - name: late"), nil)
	var dump strings.Builder
	require.NoError(t, tree.Dump(&dump))
	assert.Regexp(t, `(?s)# == layer0\n- id: tool-bash.*# == layer0, patched by layer1\n *- id: inner.*!!js a \+ b.*# == layer1\n- id: late#1`, dump.String())

	again := patch.Compose(layers(t, "- insert:\n  "+strings.ReplaceAll(dump.String(), "\n", "\n  ")), nil)
	assert.Equal(t, outline(tree), outline(again))
}

func TestEditsOfAFileDoNotCollide(t *testing.T) {
	path := filepath.Join(t.TempDir(), "native", "layer.yml")
	composed := func() *patch.Tree {
		text, err := textfile.Read(path)
		require.NoError(t, err)
		return patch.Compose(layers(t, base, string(text)), nil)
	}
	var editors sync.WaitGroup
	for i := range 4 {
		editors.Go(func() {
			assert.NoError(t, patch.Edit(path, func(l *patch.Layer) error {
				return l.Insert("", map[string]string{"id": fmt.Sprint("r", i), "name": "x"})
			}))
		})
	}
	editors.Wait()
	assert.Len(t, composed().Rows, 7)

	require.NoError(t, patch.Edit(path, func(l *patch.Layer) error {
		require.NoError(t, l.SetDisabled("r0", true))
		require.NoError(t, l.SetConfig("r0", []any{"true", "😀\u0085\n", 1}))
		require.NoError(t, l.SetDisabled("inner", true))
		assert.True(t, l.Remove("r1") && l.Remove("r2") && l.Remove("r3"))
		assert.False(t, l.Remove("inner"))
		return nil
	}))
	assert.True(t, strings.HasSuffix(outline(composed()), " g inner r0[\"true\",\"😀\u0085\\n\",1]!"), outline(composed()))
}

func TestADumpMasksCredentials(t *testing.T) {
	const config = `{apiKey: &k s3cret, again: {token: *k}, headers: {Authorization: s3cret}, env: {GH_TOKEN: s3cret},
    apiKeyEnv: MY_KEY, maxTokens: 5, password: !!js process.env.PW}`
	tree := patch.Compose(layers(t, "- insert:\n  - id: a\n    name: a\n    config: "+config), nil)
	var dump strings.Builder
	require.NoError(t, tree.Dump(&dump))
	assert.NotContains(t, dump.String(), "s3cret")
	assert.Regexp(t, `MY_KEY.*maxTokens: 5.*process.env.PW`, dump.String())
	assert.Contains(t, string(tree.Rows[0].Config), "s3cret")
}

func FuzzCompose(f *testing.F) {
	f.Add(base)
	f.Add("- id: inner\n  config: !!js a + b\n  disabled: true\n- id: g\n  insert:\n  - name: late")
	f.Add("- &a {id: tool-bash, config: &b {x: [1, .inf, ~], <<: {y: 2}}}\n- {id: inner, config: *b, inject: [a]}\n- *a")
	f.Add("- insert: [{id: i, name: 'cordis:include', config: {path: p, patches: [{id: a, disabled: true}]}}]")
	f.Add("- &a {insert: [*a], config: &c [*c]}")
	f.Fuzz(func(t *testing.T, text string) {
		layer, err := patch.Parse("fuzzed", []byte(text))
		if err != nil {
			require.ErrorContains(t, err, "fuzzed", "an error names its file")
			return
		}
		tree := patch.Compose(append(layers(t, base), layer), nil)
		for _, row := range tree.Rows {
			require.True(t, row.Config == nil || json.Valid(row.Config), "%s", row.Config)
		}
		require.NoError(t, tree.Dump(io.Discard))
	})
}
