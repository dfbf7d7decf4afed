// Package demo shows dsh at work with no key. The agent loop, the tools, the
// sandbox and the plugin are real; only the model's answers are replayed.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/scripted"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/profiles/host"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/termtext"
	"dsh.local/runtime/textfile"
)

//go:embed policy.js
var policy string

// demo is one showing, in a scratch folder that holds a home and a project.
type demo struct {
	out    io.Writer
	plugin string // the path of the policy
	host   *host.Host
	agent  agent.Agent
}

// Run shows the demo on out. env is what its commands run in.
func Run(ctx context.Context, env map[string]string, out io.Writer) (err error) {
	scratch, err := os.MkdirTemp("", "dsh-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	launch := home.Launch{Home: filepath.Join(scratch, "home"), Cwd: filepath.Join(scratch, "project"), Env: maps.Clone(env)}
	delete(launch.Env, sandbox.ModeVariable)
	d := &demo{out: out, plugin: launch.Path("policy.js")}

	err = errors.Join(
		textfile.Write(d.plugin, []byte(policy), 0o644),
		textfile.Write(launch.Path("cordis.patch.yml"), []byte("- insert: [{id: policy, name: ../../policy.js}]\n"), 0o644),
		textfile.Write(launch.Abs("price.txt"), []byte("total: 41\n"), 0o644),
	)
	if err != nil {
		return err
	}
	fmt.Fprint(out, "The model in this demo is replayed from a script; no key or network is used.\n"+
		"The agent loop, the tools and the JS plugin \"policy\" are real, and run in a scratch folder.\n\n")
	d.host, err = host.Start(ctx, host.Options{Launch: launch, Plugins: []*cordis.Plugin{model().Plugin()}, Log: out})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.host.Shutdown(ctx)) }()
	return d.play(ctx)
}

func (d *demo) play(ctx context.Context) error {
	handle, err := d.host.NewAgent(ctx, agent.Options{Provider: scripted.Provider, Model: "replay"})
	if err != nil {
		return err
	}
	d.agent = handle.Agent
	if err := d.turn(ctx, "Make the check pass."); err != nil {
		return err
	}
	if err := d.editPolicy(ctx); err != nil {
		return err
	}
	if err := d.turn(ctx, "Now publish it."); err != nil {
		return err
	}
	_, err = fmt.Fprint(d.out, "\nFor a real model, set DEEPSEEK_API_KEY and try: dsh run \"explain this project\"\n")
	return err
}

func (d *demo) turn(ctx context.Context, task string) error {
	fmt.Fprintf(d.out, "\nyou:   %s\n", task)
	for event, err := range host.Turn(ctx, d.agent, task) {
		if err != nil {
			return err
		}
		d.show(event)
	}
	return nil
}

func (d *demo) show(event *session.Event) {
	if line := headless.Progress(event); line != "" {
		fmt.Fprintln(d.out, "      ", line)
	} else if result, ok := session.ToolResult.Read(event); ok {
		text := strings.Fields(llm.TextOf(result.Message.Content[0].Content))
		fmt.Fprintln(d.out, "        ", termtext.Clip(strings.Join(text, " "), 90))
	} else if step, ok := session.AssistantMessage.Read(event); ok && llm.TextOf(step.Message.Content) != "" {
		fmt.Fprintln(d.out, "model:", llm.TextOf(step.Message.Content))
	}
}

// editPolicy saves the plugin as an editor would, and waits for the host to notice.
func (d *demo) editPolicy(ctx context.Context) error {
	ctx, done := context.WithTimeout(ctx, 30*time.Second)
	defer done()
	changes := make(chan loader.Change, 1)
	loader.Changed.On(d.host.Root, func(_ context.Context, change loader.Change) {
		select {
		case changes <- change:
		default:
		}
	})

	fmt.Fprint(d.out, "\nSaving policy.js with \"git push\" added to its list. The host and the session keep running.\n")
	edited := strings.Replace(policy, `['rm -rf']`, `['rm -rf', 'git push']`, 1)
	if err := textfile.Write(d.plugin, []byte(edited), 0o644); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("the edit was not noticed: %w", ctx.Err())
	case change := <-changes:
		if change.Kind != loader.KindReloaded {
			return fmt.Errorf("the plugin did not reload: %s", change.Error)
		}
		return nil
	}
}
