package hooks

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

const trustVersion = 1

// Trust remembers what the user lets one bridge run of each project's code. It is
// kept in the dsh home, which neither a clone nor the model can write.
type Trust struct {
	Launch *home.Launch
	Bridge string
}

// grant is the file for one project.
type grant struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	Trusted string `json:"trusted"`
}

func (t Trust) path(project string) string {
	return t.Launch.Path("trusted-hooks", t.Bridge, fmt.Sprintf("%x.json", sha256.Sum256([]byte(project))))
}

// Get returns what is trusted in project, or "".
func (t Trust) Get(project string) string {
	if t.Launch.Home == "" {
		return ""
	}
	var g grant
	if text, err := textfile.Read(t.path(project)); err != nil || json.Unmarshal(text, &g) != nil || g.Version != trustVersion {
		return ""
	}
	return g.Trusted
}

// Set replaces what is trusted in project. An empty value trusts nothing.
func (t Trust) Set(project, trusted string) error {
	if t.Launch.Home == "" {
		return errors.New("this host has no home in which to remember that")
	}
	text, err := json.Marshal(grant{trustVersion, project, trusted})
	if err != nil {
		return err
	}
	return textfile.Write(t.path(project), text, 0o600)
}
