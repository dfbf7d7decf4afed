// Package todo gives the model a task list, which lives in the session's log.
package todo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"dsh.local/plugins/session"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// The statuses of an [Item].
const (
	Pending    = "pending"
	InProgress = "in_progress"
	Completed  = "completed"
)

// Written is logged with each new list, which replaces the one before.
var Written = session.Type[List]{Name: "todo/write"}

// List is all of an agent's tasks.
type List struct {
	Todos []Item `json:"todos" jsonschema:"Every task, finished ones included."`
}

// Item is one task.
type Item struct {
	Content string `json:"content" jsonschema:"The task, in one line."`
	Status  string `json:"status"`
}

// Config says whether several tasks may be in progress at once.
type Config struct {
	AllowParallelInProgress bool `json:"allowParallelInProgress"`
}

// Defaults allows that.
func (c *Config) Defaults() { c.AllowParallelInProgress = true }

// maxItems is far more tasks than an interface could show.
const maxItems = 1000

// Plugin adds the tool todo_write.
var Plugin = cordis.Define("tool-todo", func(c *cordis.Context, config Config) error {
	description := "Keep a task list that the user can follow, for work of several steps. Each call replaces the whole list. " +
		"Set a task to in_progress when you start it and to completed as soon as it is done."
	if !config.AllowParallelInProgress {
		description += " Only one task may be in progress."
	}
	tool := tools.Define("todo_write", description, config.write, tools.Enum("todos.status", Pending, InProgress, Completed))
	tool.ReadOnly = true
	_, err := tools.Key.Get(c).Register(c, tool)
	return err
}, cordis.Inject(tools.Key))

type summary struct {
	List
	Counts struct {
		Pending    int `json:"pending"`
		InProgress int `json:"inProgress"`
		Completed  int `json:"completed"`
	} `json:"counts"`
}

func (s summary) Text() string {
	return fmt.Sprintf("The list is saved: %d pending, %d in progress, %d completed.", s.Counts.Pending, s.Counts.InProgress, s.Counts.Completed)
}

func (c Config) write(ctx context.Context, list List, call *tools.Call) (summary, error) {
	s, seen := summary{List: list}, map[string]bool{}
	if len(s.Todos) > maxItems {
		return s, fmt.Errorf("a list may have %d tasks; group them", maxItems)
	}
	for i := range s.Todos {
		item := &s.Todos[i]
		if item.Content = strings.TrimSpace(item.Content); item.Content == "" {
			return s, fmt.Errorf("task %d is empty", i+1)
		}
		if seen[item.Content] {
			return s, fmt.Errorf("the task %q is listed twice", item.Content)
		}
		seen[item.Content] = true
		switch item.Status {
		case InProgress:
			s.Counts.InProgress++
		case Completed:
			s.Counts.Completed++
		default:
			s.Counts.Pending++
		}
	}
	if s.Counts.InProgress > 1 && !c.AllowParallelInProgress {
		return s, fmt.Errorf("%d tasks are in progress, and only one may be", s.Counts.InProgress)
	}
	if call.Agent == nil {
		return s, errors.New("only an agent has a task list")
	}
	_, err := Written.Append(ctx, call.Agent.Session(), s.List)
	return s, err
}
