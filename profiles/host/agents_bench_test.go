package host_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"dsh.local/plugins/agent"
	"dsh.local/profiles/host"
	"dsh.local/runtime/home"
)

// BenchmarkAgentsAtOnce runs turns of ten steps side by side, on the shipped profile.
func BenchmarkAgentsAtOnce(b *testing.B) {
	const steps = 10
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		delta := `{"content":"done"}`
		if n := len(gjson.GetBytes(body, `messages.#(role=="tool")#.role`).Array()); n < steps-1 {
			delta = fmt.Sprintf(`{"tool_calls":[{"function":{"name":"read","arguments":"{\"file_path\":\"a.txt\",\"limit\":%d}"}}]}`, n+1)
		}
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\ndata: [DONE]\n\n", delta)
	}))
	defer server.Close()

	for _, agents := range []int{20, 200} {
		b.Run(fmt.Sprint(agents), func(b *testing.B) {
			launch := home.Launch{Home: b.TempDir(), Cwd: b.TempDir(), Env: map[string]string{"DEEPSEEK_BASE_URL": server.URL, "DEEPSEEK_API_KEY": "none"}}
			require.NoError(b, os.WriteFile(filepath.Join(launch.Cwd, "a.txt"), []byte("text\n"), 0o600))
			h, err := host.Start(b.Context(), host.Options{Launch: launch})
			require.NoError(b, err)
			defer h.Close(b.Context())
			b.ReportAllocs()
			for b.Loop() {
				var running sync.WaitGroup
				for range agents {
					handle, err := h.NewAgent(b.Context(), agent.Options{})
					require.NoError(b, err)
					running.Go(func() {
						var failure error
						for _, err := range host.Turn(b.Context(), handle.Agent, "go") {
							failure = errors.Join(failure, err)
						}
						assert.NoError(b, errors.Join(failure, handle.Dispose(b.Context())))
					})
				}
				running.Wait()
			}
		})
	}
}
