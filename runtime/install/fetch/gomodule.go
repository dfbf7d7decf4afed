package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/proc"
)

// GoPackage is a package in Go's module cache.
type GoPackage struct {
	Pin       Pin
	Root, Dir string // of its module, and its own
}

// GoPackage has the go command download the module that holds a package, so that
// the user's proxy, checksum and privacy settings apply.
func (f *Fetcher) GoPackage(ctx context.Context, s spec.Spec) (p GoPackage, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return p, errors.New("it is a Go module, and there is no go command on PATH; install Go from https://go.dev/dl")
	}
	// As for the go command, the longest prefix that is a module wins.
	for module := s.Target; strings.Contains(module, "/"); module = path.Dir(module) {
		root, version, failure := f.downloadModule(ctx, module+"@"+cmp.Or(s.Range, "latest"))
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		dir := filepath.Join(root, strings.TrimPrefix(s.Target, module))
		if !isDir(dir) {
			return p, fmt.Errorf("the module %s %s has no package %s", module, version, s.Target)
		}
		s.Range = version
		return GoPackage{Pin{Version: version, From: s.String()}, root, dir}, nil
	}
	return p, err
}

func (f *Fetcher) downloadModule(ctx context.Context, query string) (dir, version string, err error) {
	ctx, cancel := limitTransfer(ctx)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", query)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.scratch, &stdout, &stderr
	for name, value := range f.launch.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, "GOWORK=off")
	err = proc.Run(cmd)
	if ctx.Err() != nil {
		return "", "", context.Cause(ctx)
	}

	var module struct{ Dir, Version, Error string }
	if err == nil {
		err = json.Unmarshal(stdout.Bytes(), &module)
		return module.Dir, module.Version, err
	}
	_ = json.Unmarshal(stdout.Bytes(), &module) // the go command explains in one place or the other
	return "", "", errors.New(spec.Redact(cmp.Or(module.Error, strings.TrimSpace(stderr.String()), err.Error())))
}
