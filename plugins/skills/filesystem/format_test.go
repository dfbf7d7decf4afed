package filesystem_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/filesystem"
)

// descriptions are files as people write them, and what each describes.
func descriptions() map[string]string {
	return map[string]string{
		"---\ndescription: Ships it\n---\nBODY":                               "Ships it",
		"---\r\nname: ship\r\ndescription: Ships it\r\n---\r\nBODY\r\n":       "Ships it",
		"\n--- \ndescription: Use when: releasing\n---\t\n\nBODY":             "Use when: releasing",
		"---\ndescription: Use when: releasing,\n  or: tagging\n---\nBODY":    "Use when: releasing, or: tagging",
		"---\ndescription: >\n  Ships\n  it\nhint: [a] [b]\n---\nBODY":        "Ships it",
		"---\ndescription: \"Quoted\" at first\nmetadata:\n  a: 1\n---\nBODY": `"Quoted" at first`,
		"---\ndescription: `go vet` it\n---\nBODY":                            "`go vet` it",
		"---\ndescription: Fixes issue #12 and more\n---\nBODY":               "Fixes issue #12 and more",
		"---\nname: ship\ndescription:\u00a0Ships\u00a0it\n---\nBODY":         "Ships it",
		"---\ndescription: 2024\n---\nBODY":                                   "2024",
	}
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for text, description := range descriptions() {
		file, err := filesystem.Parse([]byte(text), "ship")
		require.NoError(t, err, text)
		assert.Equal(t, []string{"ship", description, "BODY"}, []string{file.Skill.Name, file.Skill.Description, file.Skill.Content}, text)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                       "no front matter",
		"---\ndescription: d\n":  "never ends",
		"---\nname: ship\n---\n": "needs a description",
		"---\nname: Ship It\ndescription: d\n---":                             "no name for a skill",
		"---\ndescription: caf\xe9\n---":                                      "not UTF-8",
		"---\ndescription: d\nuser-invocable: maybe\n---":                     "line 3: user-invocable must be true or false",
		"---\ndescription: d\ndescription: e\n---":                            "line 3: description is given twice",
		"---\ndescription: d\n---\n" + strings.Repeat("x", skills.MaxBytes+1): "the limit is 131072",
	} {
		_, err := filesystem.Parse([]byte(text), "ship")
		assert.ErrorContains(t, err, cause)
	}
}

func TestAnEditKeepsOtherKeys(t *testing.T) {
	file, err := filesystem.Parse([]byte("---\n# mine\nlicense: MIT\ndescription: d\nallowed-tools: read, grep\ndisable_model_invocation: yes\n---\nold"), "ship")
	require.NoError(t, err)
	assert.Equal(t, []string{"read", "grep"}, file.Skill.AllowedTools)
	assert.False(t, file.Skill.Invocation.ModelInvocable)

	file.Skill.Description, file.Skill.Content, file.Skill.AllowedTools, file.Skill.Invocation = "a: b", "new", nil, nil
	data, err := file.Format()
	require.NoError(t, err)
	assert.Equal(t, "---\n# mine\nlicense: MIT\ndescription: 'a: b'\nname: ship\n---\n\nnew\n", string(data))
}

func TestAllowedToolsAreSeparatedBySpaces(t *testing.T) {
	const text = "---\nname: ship\ndescription: d\nallowed-tools: Bash(git add:*) Bash(a, b) Read\n---\n\nBODY\n"
	file, err := filesystem.Parse([]byte(text), "ship")
	require.NoError(t, err)
	assert.Equal(t, []string{"Bash(git add:*)", "Bash(a, b)", "Read"}, file.Skill.AllowedTools)
	saved, err := file.Format()
	require.NoError(t, err)
	assert.Equal(t, text, string(saved))
}

// Whatever loads is a valid skill, and the same one after it has been saved.
func FuzzParse(f *testing.F) {
	for text := range descriptions() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := filesystem.Parse(data, "ship")
		if err != nil {
			return
		}
		require.NoError(t, file.Skill.Check())
		saved, err := file.Format()
		if err != nil {
			return // refused, so nothing is lost
		}
		again, err := filesystem.Parse(saved, "other")
		require.NoError(t, err)
		file.Skill.Metadata, again.Skill.Metadata = nil, nil // NaN equals nothing
		assert.Equal(t, file.Skill, again.Skill)
	})
}

func BenchmarkParse(b *testing.B) {
	data := []byte("---\nname: ship\ndescription: " + strings.Repeat("Does one thing well. ", 15) + "\n---\n" + strings.Repeat("A line of the body.\n", 200))
	for b.Loop() {
		_, err := filesystem.Parse(data, "ship")
		require.NoError(b, err)
	}
}
