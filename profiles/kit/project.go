// Package kit is what a plugin's author uses: [New] starts a plugin, [Test] tests
// it, [Dev] runs it live, and [Compile] makes it part of a dsh of one's own.
package kit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/install/native"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/loader/patch"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/remote/gobuild"
	"dsh.local/runtime/textfile"
)

// project is a plugin's folder, ready to be mounted without being installed.
type project struct {
	dir, name string
	isGo      bool

	scratch string   // a folder of its own, from which its name resolves
	layer   string   // the patch file there that adds its rows
	rows    []string // their ids
}

// open reads the plugin in dir. The caller removes its scratch folder.
func open(dir string) (p *project, err error) {
	p = &project{name: native.Source{}.Name(dir)}
	if p.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, fmt.Errorf("there is no folder %s", dir)
	}
	var text []byte
	if p.isGo = p.name != ""; p.isGo {
		text = oneRow(p.name, gobuild.PackagePrefix+p.dir)
	} else if text, err = p.readPackage(); err != nil {
		return nil, err
	}
	layer, err := patch.Parse("the patch file of "+p.name, text)
	if err != nil {
		return nil, err
	}
	for _, row := range patch.Compose([]patch.Layer{layer}, nil).Rows {
		if !row.Group && !row.Disabled {
			p.rows = append(p.rows, row.ID)
		}
	}
	if len(p.rows) == 0 {
		return nil, fmt.Errorf("the patch file of %s inserts no row", p.name)
	}

	if p.scratch, err = os.MkdirTemp("", "dsh-kit-"); err != nil {
		return nil, err
	}
	p.layer = filepath.Join(p.scratch, "cordis.patch.yml")
	err = os.WriteFile(p.layer, text, 0o600)
	if link := filepath.Join(p.scratch, "node_modules", p.name); !p.isGo {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(p.dir, link))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.scratch))
	}
	return p, nil
}

// readPackage names a JS plugin, and returns the patch that mounts it.
func (p *project) readPackage() ([]byte, error) {
	m, err := profile.ReadManifest(p.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no package.json and no Go files; dsh plugin new starts a plugin", p.dir)
	} else if err != nil {
		return nil, err
	}
	if p.name = cmp.Or(gjson.GetBytes(m.Bytes(), "name").Str, filepath.Base(p.dir)); !spec.ValidName(p.name) {
		return nil, fmt.Errorf("%q is not a valid package name; set \"name\" in its package.json", p.name)
	}
	if m.BundlePatch() == "" {
		return oneRow(p.name, p.name), nil
	}
	return textfile.Read(m.BundlePatch())
}

func oneRow(id, name string) []byte {
	row, _ := json.Marshal(map[string]string{"id": id, "name": name}) // strings always encode
	return fmt.Appendf(nil, "- insert: [%s]\n", row)
}
