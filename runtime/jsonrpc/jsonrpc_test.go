package jsonrpc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/jsonrpc"
)

// answers returns what a peer that echoes the parameters of each request says to input.
func answers(t *testing.T, input io.Reader) (string, error) {
	var out bytes.Buffer
	err := jsonrpc.New(&out).Serve(t.Context(), input, func(r *jsonrpc.Request) {
		var params map[string]json.RawMessage
		err := r.Decode(&params)
		r.Reply(params, err)
	})
	return out.String(), err
}

func TestEachLineGetsTheAnswerThatItIsOwed(t *testing.T) {
	for line, want := range map[string]string{
		"\ufeff" + `{"id":"a","method":"m","params":{"n":1}}` + "\r\n": `"id":"a","result":{"n":1}`,
		`{"id":1,"method":"m","params":[]}`:                            `"code":-32602`,
		`{"id":1,`:                                                     `"id":null,"error":{"code":-32700`,
		`[{"id":1,"method":"m"}]`:                                      `"id":null,"error":{"code":-32600`,
	} {
		out, err := answers(t, strings.NewReader(line))
		require.NoError(t, err)
		assert.Contains(t, out, want)
	}
	out, err := answers(t, strings.NewReader("\ufeff\r\n"+`{"method":"m"}`+"\n"+`{"id":7,"result":{}}`))
	require.NoError(t, err)
	assert.Empty(t, out, "a blank line, a notification and a stray answer")
}

func TestAnEndlessLineEndsTheConnection(t *testing.T) {
	_, err := answers(t, bytes.NewReader(make([]byte, jsonrpc.MaxLine+1)))
	assert.ErrorContains(t, err, "64 MiB")
}

func TestACallEndsWithTheConnection(t *testing.T) {
	peer := jsonrpc.New(io.Discard)
	require.NoError(t, peer.Serve(t.Context(), strings.NewReader(""), nil))
	assert.ErrorContains(t, peer.Call(t.Context(), "m", struct{}{}, new(any)), "connection has ended")
}

func TestAnAbandonedCallIsWithdrawn(t *testing.T) {
	var out bytes.Buffer
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, jsonrpc.New(&out).Call(ctx, "m", struct{}{}, new(any)), context.Canceled)
	assert.Contains(t, out.String(), `"method":"$/cancel_request","params":{"requestId":1}`)
}

// Whatever comes, the connection lasts, and each line gets at most one well-formed answer.
func FuzzServe(f *testing.F) {
	f.Add(`{"id":1,"method":"m","params":{"a":[1]}}` + "\n" + `{"id":null,"error":7}`)
	f.Fuzz(func(t *testing.T, input string) {
		out, err := answers(t, strings.NewReader(input))
		require.NoError(t, err)
		require.LessOrEqual(t, strings.Count(out, "\n"), strings.Count(input, "\n")+1)
		for line := range strings.Lines(out) {
			var answer map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(line), &answer))
			require.Contains(t, answer, "id")
			require.NotEqual(t, answer["result"] == nil, answer["error"] == nil)
		}
	})
}
