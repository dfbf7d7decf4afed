package todo_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/agent/agenttest"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/todo"
)

func TestOnlyASoundListIsLogged(t *testing.T) {
	h := agenttest.New(t)
	h.Mount(todo.Plugin, todo.Config{})
	write := func(items ...todo.Item) string {
		return llm.TextOf(h.Call("todo_write", todo.List{Todos: items}).Content)
	}
	item := func(content, status string) todo.Item { return todo.Item{Content: content, Status: status} }

	assert.Contains(t, write(item(" a ", todo.Completed), item("b", todo.InProgress)), "0 pending, 1 in progress, 1 completed")
	assert.Contains(t, write(item(" ", todo.Pending)), "task 1 is empty")
	assert.Contains(t, write(item("a", todo.Pending), item("a", todo.Completed)), "twice")
	assert.Contains(t, write(item("a", todo.InProgress), item("b", todo.InProgress)), "only one")
	assert.Contains(t, write(item("a", "done")), "status")
	assert.Contains(t, write(slices.Repeat([]todo.Item{item("a", todo.Pending)}, 1001)...), "may have 1000 tasks")
	assert.Equal(t, []todo.List{{Todos: []todo.Item{item("a", todo.Completed), item("b", todo.InProgress)}}}, agenttest.Logged(h.Agent(), todo.Written))
}
