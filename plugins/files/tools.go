package files

import (
	"context"
	"errors"
	"fmt"

	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// ToolsConfig is the config of the row tool-fs: the limits of one read.
type ToolsConfig struct {
	ReadLimit         int `json:"readLimit"` // in lines
	ReadMaxLineLength int `json:"readMaxLineLength"`
	ReadMaxBytes      int `json:"readMaxBytes"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *ToolsConfig) Defaults() { *cfg = ToolsConfig{2000, 2000, 50 << 10} }

// Validate implements the check that [cordis.DecodeConfig] makes.
func (cfg *ToolsConfig) Validate() error {
	if min(cfg.ReadLimit, cfg.ReadMaxLineLength, cfg.ReadMaxBytes) < 1 {
		return errors.New("readLimit, readMaxLineLength and readMaxBytes must be at least 1")
	}
	return nil
}

// Tools adds the tools read, write, edit and read_image.
var Tools = cordis.Define("tool-fs", func(c *cordis.Context, cfg ToolsConfig) error {
	t := toolset{c, cfg}
	read := tools.Define("read", fmt.Sprintf("Read a text file, with line numbers, up to %d lines at a time.", cfg.ReadLimit), t.read)
	write := tools.Define("write", "Create a text file, with its folders, or replace all of one that you have read.", t.write)
	edit := tools.Define("edit", "Replace exact text in a file that you have read.", t.edit)
	read.ReadOnly, read.IsConcurrencySafe = true, tools.Parallel
	write.Output.PresentationMeta, edit.Output.PresentationMeta = diffOf, diffOf

	for i, entry := range []struct {
		tool   *tools.Tool
		advice string
	}{
		{read, "Look at files with read, not with shell commands: only a file that you have read can be changed."},
		{write, "Use write for new files and for complete rewrites."},
		{edit, "Use edit for every smaller change. Copy old_string from what read showed, without the line numbers."},
	} {
		if _, err := tools.Key.Get(c).Register(c, entry.tool); err != nil {
			return err
		}
		if _, err := prompt.Key.Get(c).Section(c, prompt.Part{Name: "tool:" + entry.tool.Name, Order: float64(100 + i), Text: entry.advice}); err != nil {
			return err
		}
	}
	c.Mount(imageTool, nil)
	return nil
}, cordis.Inject(Key, sandbox.Key, tools.Key, prompt.Key))

type toolset struct {
	c   *cordis.Context
	cfg ToolsConfig
}

func envelope(path, content string) string {
	return "<path>" + path + "</path>\n<type>file</type>\n<content>\n" + content + "\n</content>"
}

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
	sandbox.Escalation
}

// written is a [Change] as a tool's value. That is copied to every listener, so
// it leaves out the texts of a large file.
type written struct {
	Path      string  `json:"path"`
	Operation string  `json:"operation"`
	Version   string  `json:"version"`
	Before    *string `json:"before"`
	After     *string `json:"after"`
}

func (v visit) report(change Change) written {
	const maxTextBytes = 10 << 20
	w := written{Path: v.target.DisplayPath, Operation: change.Operation, Version: change.Version}
	if len(change.After) <= maxTextBytes && (change.Before == nil || len(*change.Before) <= maxTextBytes) {
		w.Before, w.After = change.Before, &change.After
	}
	return w
}

func (w written) Text() string {
	if w.Operation == "create" {
		return envelope(w.Path, "Created file")
	}
	return envelope(w.Path, "Updated file")
}

func (t toolset) write(ctx context.Context, args writeArgs, call *tools.Call) (written, error) {
	v, err := begin(ctx, t.c, call, args.FilePath)
	if err != nil {
		return written{}, err
	}
	intent, err := v.intent(ctx, WriteIntent)
	if err != nil {
		return written{}, err
	}
	change, err := v.write(ctx, args.Content, intent, args.Escalation)
	return v.report(change), err
}

type editArgs struct {
	FilePath   string `json:"file_path"`
	OldString  string `json:"old_string" jsonschema:"The text to replace. It must occur exactly once, unless replace_all is set."`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
	sandbox.Escalation
}

type edited struct {
	written
	ReplaceAll bool `json:"replaceAll,omitempty"`
}

func (e edited) Text() string {
	if e.ReplaceAll {
		return "The file " + e.Path + " has been updated, at every occurrence."
	}
	return "The file " + e.Path + " has been updated successfully."
}

func (t toolset) edit(ctx context.Context, args editArgs, call *tools.Call) (edited, error) {
	if toLF(args.OldString) == toLF(args.NewString) {
		return edited{}, errors.New("old_string and new_string are the same, so there is nothing to change; edit keeps a file's line ends")
	}
	v, err := begin(ctx, t.c, call, args.FilePath)
	if err != nil {
		return edited{}, err
	}
	change, err := v.edit(ctx, Edit{args.OldString, args.NewString, args.ReplaceAll}, args.Escalation)
	return edited{v.report(change), args.ReplaceAll}, err
}
