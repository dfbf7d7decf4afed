package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// EditorConfig is the config of the row tool-str-replace-editor.
type EditorConfig struct {
	MaxOutputChars int    `json:"maxOutputChars"`
	Description    string `json:"description"`
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *EditorConfig) Defaults() {
	*cfg = EditorConfig{16_000, "View, create and edit text files. View a file before you change it."}
}

// Validate implements the check that [cordis.DecodeConfig] makes.
func (cfg *EditorConfig) Validate() error {
	if cfg.MaxOutputChars < 1 {
		return errors.New("maxOutputChars must be at least 1")
	}
	return nil
}

// Editor adds str_replace_editor, the single file tool that some models expect.
var Editor = cordis.Define("tool-str-replace-editor", func(c *cordis.Context, cfg EditorConfig) error {
	tool := tools.Define("str_replace_editor", cfg.Description, editor{c, cfg.MaxOutputChars}.execute,
		tools.Enum("command", "view", "create", "str_replace", "insert"))
	tool.Confined = true
	_, err := tools.Key.Get(c).Register(c, tool)
	return err
}, cordis.Inject(Key, sandbox.Key, tools.Key))

type editor struct {
	c     *cordis.Context
	limit int
}

type editorArgs struct {
	Command    string  `json:"command"`
	Path       string  `json:"path" jsonschema:"A file, or for view also a folder."`
	FileText   *string `json:"file_text,omitempty" jsonschema:"create: the content."`
	OldStr     string  `json:"old_str,omitempty" jsonschema:"str_replace: text that occurs exactly once."`
	NewStr     string  `json:"new_str,omitempty" jsonschema:"str_replace and insert: the new text."`
	InsertLine *int    `json:"insert_line,omitempty" jsonschema:"insert: the line to insert after; 0 is the top."`
	ViewRange  []int   `json:"view_range,omitempty" jsonschema:"view: the first and last line; -1 is the end."`
	sandbox.Escalation
}

func (e editor) execute(ctx context.Context, args editorArgs, call *tools.Call) (string, error) {
	v, err := begin(ctx, e.c, call, args.Path)
	if err != nil {
		return "", err
	}
	switch args.Command {
	case "view":
		return e.view(ctx, v, args.ViewRange)
	case "create":
		if args.FileText == nil {
			return "", errors.New("create needs file_text")
		}
		_, err = v.write(ctx, *args.FileText, &Intent{Kind: CreateIfAbsent}, args.Escalation)
		if cordis.Code(err) == CodeNotObserved {
			err = cordis.Errorf(CodeNotObserved, "%q already exists, and create replaces nothing", v.target.DisplayPath)
		}
		return "New file created successfully at: " + v.target.DisplayPath, err
	case "str_replace":
		_, err = v.edit(ctx, Edit{OldString: args.OldStr, NewString: args.NewStr}, args.Escalation)
	case "insert":
		err = insert(ctx, v, args)
	}
	return "The file " + v.target.DisplayPath + " has been edited successfully.", err
}

func insert(ctx context.Context, v visit, args editorArgs) error {
	if args.InsertLine == nil {
		return errors.New("insert needs insert_line")
	}
	text, err := v.fs.ReadText(ctx, v.target)
	if err != nil {
		return err
	}
	if text, err = insertLines(text, *args.InsertLine, args.NewStr); err != nil {
		return err
	}
	intent, err := v.intent(ctx, EditIntent)
	if err != nil {
		return err
	}
	if intent != nil {
		intent = &Intent{Kind: ReplaceIfVersion, Version: intent.Version}
	}
	_, err = v.write(ctx, text, intent, args.Escalation)
	return err
}

func (e editor) view(ctx context.Context, v visit, span []int) (string, error) {
	info, err := v.stat(ctx)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if info.Type == TypeDirectory {
		fmt.Fprintf(&out, "%s, two levels deep, without hidden entries and dependencies:\n", v.target.DisplayPath)
		err := e.list(ctx, v.fs, v.target, 2, &out)
		if out.Len() > e.limit {
			out.WriteString("<response clipped> View a subfolder for more.\n")
		}
		return out.String(), err
	}

	first, last := 1, math.MaxInt
	if len(span) > 0 {
		if len(span) != 2 || span[0] < 1 || span[1] != -1 && span[1] < span[0] {
			return "", errors.New("view_range must be [first, last], counting from 1; last may be -1")
		}
		first, last = span[0], cmp.Or(max(span[1], 0), last)
	}
	const shortestRow = len("     1  \n")
	p, err := v.page(ctx, info, first, ToolsConfig{min(last-first, e.limit/shortestRow) + 1, e.limit, e.limit})
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&out, "%s, which has %d lines:\n", p.Path, p.TotalLines)
	next := first
	for _, l := range p.Lines {
		if out.Len() > e.limit && next > first {
			break
		}
		fmt.Fprintf(&out, "%6d  %s\n", l.Number, l.Text)
		next++
	}
	if next <= min(last, p.TotalLines) {
		fmt.Fprintf(&out, "<response clipped> Go on from line %d with view_range.\n", next)
	}
	return out.String(), nil
}

func (e editor) list(ctx context.Context, fs Service, dir Target, depth int, out *strings.Builder) error {
	entries, err := fs.ListDir(ctx, dir)
	for _, entry := range entries {
		if out.Len() > e.limit || strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules" || entry.Name == "__pycache__" {
			continue
		}
		fmt.Fprintf(out, "%.1s\t%s\n", entry.Type, entry.Target.DisplayPath)
		if entry.Type == TypeDirectory && depth > 1 {
			_ = e.list(ctx, fs, entry.Target, depth-1, out) // a closed folder is shown as empty
		}
	}
	return err
}
