//go:build unix

package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh.local/plugins/agent"
	"dsh.local/profiles/host"
	"dsh.local/profiles/kit"
	"dsh.local/profiles/kit/rig"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader"
)

// scaffolded runs a new plugin called "hello", and returns the path of its source.
func scaffolded(b *testing.B, language kit.Language) (*rig.Driver, string) {
	launch, err := home.FromProcess()
	require.NoError(b, err)
	launch.Home, launch.UserHome, launch.Cwd = b.TempDir(), "", b.TempDir()
	dir := filepath.Join(b.TempDir(), "hello")
	require.NoError(b, kit.New(dir, language))
	in, err := host.NewInstaller(launch, "")
	require.NoError(b, err)
	_, err = in.Add(b.Context(), dir)
	require.NoError(b, err)

	d := &rig.Driver{}
	d.Host, err = host.Start(b.Context(), host.Options{Launch: *launch})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, d.Close(context.Background())) })
	d.Handle, err = d.NewAgent(b.Context(), agent.Options{})
	require.NoError(b, err)
	return d, filepath.Join(dir, sourceOf(language))
}

// BenchmarkToolCall sends text through the whole pipeline to a plugin, and back.
func BenchmarkToolCall(b *testing.B) {
	for _, language := range []kit.Language{kit.Go, kit.JS} {
		for _, kB := range []int{1, 1000} {
			b.Run(fmt.Sprintf("%s/%d KB", language, kB), func(b *testing.B) {
				d, _ := scaffolded(b, language)
				arguments := fmt.Appendf(nil, `{"name": %q}`, strings.Repeat("x", kB<<10))
				var took []time.Duration
				for b.Loop() {
					began := time.Now()
					if _, err := d.Call(b.Context(), "hello_greet", arguments); err != nil {
						b.Fatal(err)
					}
					took = append(took, time.Since(began))
				}
				slices.Sort(took) // other work on the machine moves the mean far more
				b.ReportMetric(float64(took[len(took)/2]), "median-ns")
			})
		}
	}
}

// BenchmarkSaveToLive runs from writing a source file to the first answer of the new code.
func BenchmarkSaveToLive(b *testing.B) {
	for _, language := range []kit.Language{kit.Go, kit.JS} {
		b.Run(string(language), func(b *testing.B) {
			d, file := scaffolded(b, language)
			source, err := os.ReadFile(file)
			require.NoError(b, err)
			changes := make(chan loader.Change, 16)
			loader.Changed.On(d.Root, func(_ context.Context, change loader.Change) { changes <- change })
			save := func() {
				greeting := fmt.Sprint("Hello", time.Now().UnixNano()) // new to every cache
				require.NoError(b, os.WriteFile(file, []byte(strings.Replace(string(source), "Hello", greeting, 1)), 0o600))
				require.Empty(b, (<-changes).Error)
				text, err := d.Call(b.Context(), "hello_greet", []byte(`{"name": "Ada"}`))
				require.NoError(b, err)
				require.Contains(b, text, greeting)
			}
			save() // the watcher opens a moment after the start
			for b.Loop() {
				save()
			}
		})
	}
}
