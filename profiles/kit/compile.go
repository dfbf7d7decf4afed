package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"dsh.local/runtime/home"
	"dsh.local/runtime/proc"
	"dsh.local/runtime/remote/gobuild"
	"dsh.local/runtime/textfile"
)

// compiledFile replaces the file of that name in the dsh command.
const compiledFile = `package main

import (
	"dsh.local/runtime/cordis"
%s)

func compiledIn() []*cordis.Plugin { return []*cordis.Plugin{%s} }
`

// Compile writes an executable that is the dsh command, whose source is given,
// with the Go plugins in dirs compiled in. The compiler's messages go to log.
func Compile(ctx context.Context, launch *home.Launch, command fs.FS, dirs []string, output string, log io.Writer) error {
	work, err := os.MkdirTemp("", "dsh-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	mod := &modfile.File{}
	if err := errors.Join(mod.AddModuleStmt("dsh"), mod.AddGoStmt(gobuild.GoVersion)); err != nil {
		return err
	}
	var imports, list, sums []byte
	for i, dir := range dirs {
		root, importPath, err := require(mod, dir)
		if err != nil {
			return err
		}
		theirs, _ := os.ReadFile(filepath.Join(root, "go.sum")) // a module with no dependencies has none
		sums = append(sums, theirs...)
		imports, list = fmt.Appendf(imports, "\tp%d %q\n", i, importPath), fmt.Appendf(list, "p%d.Plugin,", i)
	}
	source := filepath.Join(work, "dsh")
	if err := errors.Join(os.CopyFS(source, command),
		os.WriteFile(filepath.Join(source, "go.mod"), modfile.Format(mod.Syntax), 0o600),
		os.WriteFile(filepath.Join(source, "go.sum"), sums, 0o600),
		os.WriteFile(filepath.Join(source, "compiled.go"), fmt.Appendf(nil, compiledFile, imports, list), 0o600),
	); err != nil {
		return err
	}

	b := builder(launch)
	b.CacheDir = work
	cmd, err := b.Command(ctx, source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, ".")
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := proc.Run(cmd); err != nil {
		return fmt.Errorf("the build failed: %w", err)
	}
	return nil
}

// require makes mod use the module that holds dir, and whatever that replaces.
func require(mod *modfile.File, dir string) (root, importPath string, err error) {
	if root, err = gobuild.ModuleRoot(dir); err != nil {
		return "", "", err
	}
	text, err := textfile.Read(filepath.Join(root, "go.mod"))
	if err != nil {
		return "", "", err
	}
	theirs, err := modfile.Parse(filepath.Join(root, "go.mod"), text, nil)
	if err != nil {
		return "", "", err
	}
	name := modfile.ModulePath(text)
	_, major, _ := module.SplitPathVersion(name)
	err = errors.Join(mod.AddRequire(name, cmp.Or(module.PathMajorPrefix(major), "v0")+".0.0"), mod.AddReplace(name, "", root, ""))
	for _, r := range theirs.Replace {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			r.New.Path = filepath.Join(root, r.New.Path)
		}
		err = errors.Join(err, mod.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
	}
	return root, path.Join(name, filepath.ToSlash(strings.TrimPrefix(dir, root))), err
}
