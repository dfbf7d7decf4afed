package files_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/files"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/sandbox"
)

type args = map[string]any

type host struct {
	*agenttest.Host
	t *testing.T
}

func newHost(t *testing.T, mode sandbox.Mode) host {
	t.Helper()
	h := host{agenttest.New(t), t}
	h.Mount(sandbox.Plugin, sandbox.Config{Mode: mode})
	h.Mount(files.Plugin, nil)
	h.Mount(files.ReadFirst, nil)
	h.Mount(files.Tools, nil)
	h.Mount(files.Editor, nil)
	return h
}

func (h host) path(name string) string { return sandbox.Absolute(h.Launch, h.Launch.Cwd, name) }

func (h host) put(name, content string) {
	h.t.Helper()
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(content), 0o644))
}

func (h host) get(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.path(name))
	require.NoError(h.t, err)
	return string(data)
}

func (h host) text(tool string, a args) string { return llm.TextOf(h.Call(tool, a).Content) }
func (h host) read(name string) string         { return h.text("read", args{"file_path": name}) }

func (h host) write(name, content string) string {
	return h.text("write", args{"file_path": name, "content": content})
}

func (h host) edit(name, old, replacement string) string {
	return h.text("edit", args{"file_path": name, "old_string": old, "new_string": replacement})
}

func TestRead(t *testing.T) {
	h := newHost(t, "")
	for name, tc := range map[string]struct{ content, want string }{
		"plain":      {"a\nb", "<type>file</type>\n<content>\n1: a\n2: b\n\n(End of file - total 2 lines)\n</content>"},
		"windows":    {"\uFEFFa\r\nb\r\n", "<content>\n1: a\n2: b\n\n(End of file - total 2 lines)"},
		"empty":      {"", "<content>\n(End of file - total 0 lines)"},
		"many lines": {strings.Repeat("x\n", 2500), "2000: x\n\n(Showing lines 1-2000 of 2500. Use offset=2001 to continue.)"},
		"many bytes": {strings.Repeat(strings.Repeat("世", 341)+"\n", 500), "(Showing lines 1-50 of 500."},
		"long line":  {strings.Repeat("🙂", 100_000) + "\nend", ": " + strings.Repeat("🙂", 2000) + "... (line truncated to 2000 chars)\n2: end"},
		"binary":     {"a\x00b", "it is a binary file"},
		"utf16":      {"\xFF\xFEa\x00\r\x00\n\x00\xE9\x00", "<content>\n1: a\n2: é\n"},
		"latin1":     {"caf\xE9", "it is not UTF-8"},
	} {
		h.put(name, tc.content)
		assert.Contains(t, h.read(name), tc.want, name)
	}
	assert.Contains(t, h.text("read", args{"file_path": "many lines", "offset": 2499, "limit": 1}), "<content>\n2499: x\n\n")
	assert.Contains(t, h.text("read", args{"file_path": "plain", "offset": 3}), "no line 3")
	assert.Contains(t, h.read("missing"), "does not exist")
	assert.Contains(t, h.read("."), "it is a folder")
}

func TestChangesNeedAFreshRead(t *testing.T) {
	h := newHost(t, "")
	h.put("f", "one\n")
	assert.Contains(t, h.edit("f", "one", "two"), "before editing")
	assert.Contains(t, h.write("f", "two"), "read it before")

	h.read("f")
	h.put("f", "one, changed\n")
	assert.Contains(t, h.edit("f", "one", "two"), "has changed since")
	assert.Contains(t, h.write("f", "two"), "has changed since")

	h.read("f")
	h.edit("f", "one", "two")
	h.edit("f", "changed", "again")
	assert.Equal(t, "two, again\n", h.get("f"))

	assert.Contains(t, h.write("new/deep/f", "x"), "Created file")
	assert.Contains(t, h.write("new/deep/f", "y"), "Updated file")
}

func TestEdit(t *testing.T) {
	h := newHost(t, "")
	for name, tc := range map[string]struct{ before, old, replacement, after, says string }{
		"crlf":        {"\uFEFFa\r\nb\r\nc\r\n", "a\nb", "1\n2", "\uFEFF1\r\n2\r\nc\r\n", "updated"},
		"mixed":       {"a\r\nb\nc\nd\r\ne\n", "c\nd", "x", "a\r\nb\nx\r\ne\n", "updated"},
		"context":     {"a\nb\r\nc\nd\r\ne\n", "a\nb\nc\nd\n", "a\nb\nC\nd\n", "a\nb\r\nC\nd\r\ne\n", "updated"},
		"local end":   {"a\nb\nc\r\nd\n", "c", "c\nx", "a\nb\nc\r\nx\r\nd\n", "updated"},
		"no last end": {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc", "updated"},
		"ends only":   {"a\r\n", "a\r\n", "a\n", "a\r\n", "keeps a file's line ends"},
		"utf16le":     {"\xFF\xFEa\x00\r\x00\n\x00b\x00", "b", "é\n", "\xFF\xFEa\x00\r\x00\n\x00\xE9\x00\r\x00\n\x00", "updated"},
		"utf16be":     {"\xFE\xFF\x00a\x00b", "a", "🙂", "\xFE\xFF\xD8\x3D\xDE\x42\x00b", "updated"},
		"bad utf16":   {"\xFF\xFEa\x00\x00\xD8", "a", "b", "\xFF\xFEa\x00\x00\xD8", "not valid UTF-16"},
		"latin1":      {"caf\xE9", "caf", "x", "caf\xE9", "Error"},
		"line start":  {"a\r\nb\r\n", "\nb", "", "a\r\n", "updated"},
		"dollar":      {"a", "a", "$1$&", "$1$&", "updated"},
		"ambiguous":   {"x\ny\nx\n", "x", "z", "x\ny\nx\n", "lines 1, 3"},
		"overlapping": {"aaa", "aa", "b", "aaa", "more than once"},
		"absent":      {"a", "b", "c", "a", "is not in"},
		"empty":       {"a", "", "c", "a", "is empty"},
	} {
		h.put(name, tc.before)
		h.read(name)
		assert.Contains(t, h.edit(name, tc.old, tc.replacement), tc.says, name)
		assert.Equal(t, tc.after, h.get(name), name)
	}

	result := h.Call("edit", args{"file_path": "ambiguous", "old_string": "x", "new_string": "z", "replace_all": true})
	assert.Equal(t, "z\ny\nz\n", h.get("ambiguous"))
	var meta struct {
		Diffs []struct{ OldText, NewText string }
	}
	require.NoError(t, json.Unmarshal(result.Meta, &meta))
	assert.Equal(t, []struct{ OldText, NewText string }{{"x\ny\nx", "z\ny\nz"}}, meta.Diffs)

	h.write("crlf", "new\ntext\n")
	assert.Equal(t, "\uFEFFnew\r\ntext\r\n", h.get("crlf"))
}

func TestEditor(t *testing.T) {
	h := newHost(t, "")
	run := func(command string, a args) string {
		a["command"], a["path"] = command, "dir/f"
		return h.text("str_replace_editor", a)
	}
	run("create", args{"file_text": "a\nb"})
	assert.Contains(t, run("create", args{"file_text": "other"}), "already exists")
	run("insert", args{"insert_line": 0, "new_str": "top"})
	run("insert", args{"insert_line": 3, "new_str": "end"})
	run("str_replace", args{"old_str": "a\n"})
	assert.Equal(t, "top\nb\nend", h.get("dir/f"))
	assert.Regexp(t, "3 lines:\n     2  b\n     3  end\n$", run("view", args{"view_range": []int{2, -1}}))
	assert.Contains(t, h.text("str_replace_editor", args{"command": "view", "path": "."}), filepath.Join("dir", "f"))

	h.put("dir/f", "\uFEFFa\r\nb\nc\r\n")
	run("view", args{})
	run("insert", args{"insert_line": 1, "new_str": "1\n2"})
	assert.Equal(t, "\uFEFFa\r\n1\r\n2\r\nb\nc\r\n", h.get("dir/f"), "the other lines keep their ends")

	h.put("dir/f", strings.Repeat("line\n", 10_000))
	assert.Contains(t, run("view", args{}), "<response clipped>")
}

func TestLargeFiles(t *testing.T) {
	h := newHost(t, "")
	h.put("f", strings.Repeat("a", 11<<20)+"z")
	h.read("f")
	result := h.Call("edit", args{"file_path": "f", "old_string": "z", "new_string": "y"})
	require.False(t, result.IsError)
	assert.Less(t, len(result.Value), 1000, "the value leaves the texts out")

	swell := args{"file_path": "f", "old_string": "a", "new_string": strings.Repeat("b", 1<<20), "replace_all": true}
	assert.Contains(t, h.text("edit", swell), "the limit is 67108864 bytes")
	assert.Len(t, h.get("f"), 11<<20+1)
}

func TestGitsOwnFilesNeedApproval(t *testing.T) {
	h := newHost(t, "")
	for _, name := range []string{".git/hooks/pre-commit", ".git/config", "sub/.GIT/config", "sub/.git"} {
		assert.Contains(t, h.write(name, "x"), "can make git run programs", name)
		assert.NoFileExists(t, h.path(name))
	}
	for _, name := range []string{".gitignore", ".github/ci.yml", "bare.git/HEAD"} {
		assert.Contains(t, h.write(name, "x"), "Created file", name)
	}
	assert.Contains(t, newHost(t, sandbox.FullAccess).write(".git/config", "x"), "Created file")
}

func TestReadOnlyMode(t *testing.T) {
	h := newHost(t, sandbox.ReadOnly)
	assert.Contains(t, h.write("f", "x"), "denied under read-only mode")
	assert.NoFileExists(t, h.path("f"))
}
