package gobuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"dsh.local/runtime/proc"
	"dsh.local/runtime/textfile"
)

// mainSource is the main package of a plugin that has none.
const mainSource = `package main

import (
	"dsh.local/runtime/remote"

	plugin %q
)

func main() { remote.Serve(plugin.Plugin) }
`

// target is a package that is ready to be built.
type target struct {
	*Builder
	dir    string
	work   string
	flags  []string // that make the go command use the SDK
	main   string   // what to build
	inputs []string
}

// Command returns the go command for the package in dir, set up to use the SDK:
// Command(ctx, dir, "test", "./...") runs a plugin's tests.
func (b *Builder) Command(ctx context.Context, dir, verb string, args ...string) (*exec.Cmd, error) {
	t := &target{Builder: b, dir: dir, work: filepath.Join(b.CacheDir, verb+"-"+hash([]byte(dir)))}
	if _, err := t.useSDK(); err != nil {
		return nil, err
	}
	return t.command(ctx, verb, args...), nil
}

func (b *Builder) prepare(ctx context.Context, dir, work string) (*target, error) {
	t := &target{Builder: b, dir: dir, work: work, main: "."}
	sdk, err := t.useSDK()
	if err != nil {
		return nil, err
	}
	listing, err := t.run(ctx, "list", "-e", "-deps", "-json=Dir,Name,ImportPath,Module,EmbedFiles", ".")
	if err != nil {
		return nil, err
	}

	var p listed // the last is the plugin's own
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		p = listed{}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		if p.isLocal() && p.Module.Dir != sdk {
			t.inputs = append(t.inputs, p.Dir, filepath.Join(p.Module.Dir, "go.mod"))
			for _, file := range p.EmbedFiles {
				t.inputs = append(t.inputs, filepath.Join(p.Dir, file))
			}
		}
	}
	t.inputs = slices.Compact(slices.Sorted(slices.Values(append(t.inputs, dir))))
	if p.Name == "main" {
		return t, nil
	}
	return t, t.addMain(p.ImportPath)
}

// listed is a package as "go list" describes it.
type listed struct {
	Dir, Name, ImportPath string
	EmbedFiles            []string
	Module                *struct {
		Dir     string
		Main    bool
		Replace *struct{ Version string }
	}
}

// isLocal reports whether the package is in a folder that may be edited.
func (p listed) isLocal() bool {
	return p.Module != nil && (p.Module.Main || p.Module.Replace != nil && p.Module.Replace.Version == "")
}

// ModuleRoot returns the folder of the go.mod that governs dir.
func ModuleRoot(dir string) (string, error) {
	root := dir
	for !exists(filepath.Join(root, "go.mod")) {
		if root == filepath.Dir(root) {
			return "", fmt.Errorf("%s has no go.mod; run go mod init there", dir)
		}
		root = filepath.Dir(root)
	}
	return root, nil
}

// useSDK writes a copy of the plugin's go.mod in which the SDK is this binary's.
func (t *target) useSDK() (sdk string, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("it is a Go plugin, and there is no go command on PATH; install Go %s or later from https://go.dev/dl", GoVersion)
	}
	root, err := ModuleRoot(t.dir)
	if err != nil {
		return "", err
	}
	text, err := textfile.Read(filepath.Join(root, "go.mod"))
	if err != nil {
		return "", err
	}
	mod, err := modfile.Parse(filepath.Join(root, "go.mod"), text, nil)
	if err != nil || mod.Module != nil && mod.Module.Mod.Path == Module {
		return "", err // a plugin inside dsh's own source builds against that
	}
	if sdk, err = t.SDK.Unpack(); err != nil {
		return "", err
	}

	if err := errors.Join(mod.AddRequire(Module, "v0.0.0"), mod.AddReplace(Module, "", sdk, "")); err != nil {
		return "", err
	}
	mod.Cleanup()
	text = modfile.Format(mod.Syntax)
	copied := filepath.Join(t.work, "go.mod")
	t.flags = []string{"-modfile", copied, "-mod=mod"}
	if last, _ := os.ReadFile(copied + ".from"); bytes.Equal(last, text) {
		return sdk, nil // the go command has since added what it had to look up
	}
	theirs, _ := os.ReadFile(filepath.Join(root, "go.sum"))
	ours, err := os.ReadFile(filepath.Join(sdk, "go.sum"))
	return sdk, errors.Join(err, os.MkdirAll(t.work, 0o700), os.WriteFile(copied, text, 0o600),
		os.WriteFile(filepath.Join(t.work, "go.sum"), slices.Concat(ours, theirs), 0o600), os.WriteFile(copied+".from", text, 0o600))
}

// addMain lays a main package over the plugin's folder.
func (t *target) addMain(importPath string) error {
	source, overlay := filepath.Join(t.work, "main.go"), filepath.Join(t.work, "overlay.json")
	t.main, t.flags = "./dsh-main", append(t.flags, "-overlay", overlay)
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(t.dir, t.main, "main.go"): source}})
	return errors.Join(err, os.WriteFile(source, fmt.Appendf(nil, mainSource, importPath), 0o600), os.WriteFile(overlay, mapping, 0o600))
}

func (t *target) build(ctx context.Context, out string) error {
	_, err := t.run(ctx, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", out, t.main)
	if err != nil && strings.Contains(err.Error(), "undefined: plugin.Plugin") {
		return fmt.Errorf("the package in %s exports no plugin; declare var Plugin = cordis.Define(...)", t.dir)
	}
	return err
}

func (t *target) command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{verb}, t.flags, args)...)
	cmd.Dir, cmd.Env = t.dir, append(slices.Clip(t.Env), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	return cmd
}

func (t *target) run(ctx context.Context, verb string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := t.command(ctx, verb, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proc.Run(cmd)
	if err == nil || stderr.Len() == 0 {
		return stdout.Bytes(), err
	}
	messages := regexp.MustCompile(`(?m)^(# |go: (downloading|finding) ).*\n`).ReplaceAllString(stderr.String(), "")
	messages = regexp.MustCompile(`(?m)^\.[/\\]`).ReplaceAllLiteralString(messages, t.dir+string(filepath.Separator))
	return nil, errors.New(strings.TrimSpace(messages))
}
