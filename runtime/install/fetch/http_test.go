package fetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASlowDownloadGoesOnAndAStalledOneEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		go func() {
			_, _ = far.Read(make([]byte, 1024))
			for _, text := range []string{"HTTP/1.1 200 OK\r\n\r\na", "b", "c"} {
				time.Sleep(stallTime - time.Second)
				_, _ = io.WriteString(far, text)
			}
		}()
		client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}}
		var got []byte
		err := exchange(t.Context(), client, "http://registry.test/p", "*/*", func(body io.Reader) (err error) {
			got, err = io.ReadAll(body)
			return err
		})
		assert.Equal(t, "abc", string(got))
		assert.ErrorContains(t, err, "sent nothing for 1m0s")
	})
}
