package kit

import (
	"bytes"
	"context"
	_ "embed" // for the declarations of dsh:test
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"dsh.local/profiles/contract/types"
	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
	"dsh.local/runtime/proc"
	"dsh.local/runtime/textfile"
)

//go:embed test.d.ts
var testTypes string

func writeTypes(dir string) error {
	file, text := filepath.Join(dir, sdkName, "dsh.d.ts"), []byte(types.Declarations+"\n"+testTypes)
	if old, _ := os.ReadFile(file); bytes.Equal(old, text) {
		return nil
	}
	return textfile.Write(file, text, 0o644)
}

// linkGo makes the plugin an ordinary module for gopls and the go command: its
// go.mod replaces the SDK with a link, and lists what the SDK needs.
func linkGo(ctx context.Context, launch *home.Launch, dir string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("there is no go command on PATH; install Go from https://go.dev/dl")
	}
	sdk, err := host.SDK(launch).Unpack()
	if err != nil {
		return err
	}
	link, sums := filepath.Join(dir, sdkName), filepath.Join(dir, "go.sum")
	if target, err := os.Readlink(link); target == sdk {
		return nil
	} else if err == nil {
		_ = os.Remove(link) // if it stays, making the new one fails
	}
	if err := os.Symlink(sdk, link); err != nil {
		return err
	}

	// With the SDK's checksums at hand, the go command need look none up.
	theirs, _ := os.ReadFile(sums)
	ours, err := os.ReadFile(filepath.Join(sdk, "go.sum"))
	lines := slices.SortedFunc(bytes.Lines(slices.Concat(ours, theirs)), bytes.Compare)
	if err == nil {
		err = textfile.Write(sums, bytes.Join(slices.CompactFunc(lines, bytes.Equal), nil), 0o644)
	}
	var stderr bytes.Buffer
	if err == nil {
		cmd := exec.CommandContext(ctx, "go", "list", "-mod=mod", "-deps", "-test", "./...")
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(slices.Clip(builder(launch).Env), "GOWORK=off"), &stderr
		err = proc.Run(cmd)
	}
	if err != nil { // without the link, the next run tries again
		return errors.Join(fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes())), os.Remove(link))
	}
	return nil
}
