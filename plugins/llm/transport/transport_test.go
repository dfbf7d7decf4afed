package transport

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheWaitThatAServerAsksFor(t *testing.T) {
	wait := func(ms, seconds string) int64 {
		return Refusal(http.StatusTooManyRequests, http.Header{"Retry-After-Ms": {ms}, "Retry-After": {seconds}}, "", "").ProviderRetryAfterMs
	}
	assert.EqualValues(t, 250, wait("250.5", "1"))
	assert.EqualValues(t, 1500, wait("soon", "1.5"))
	assert.InDelta(t, 3_600_000, wait("", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), 60_000)
	assert.Zero(t, wait("-1", "NaN"))
	assert.Positive(t, wait("", "1e300"))
}

func TestTheProxyVariablesChooseTheWay(t *testing.T) {
	client := NewClient(map[string]string{"https_proxy": "127.0.0.1:1", "HTTP_PROXY": "http://127.0.0.1:2", "NO_PROXY": ".near.test"})
	for address, want := range map[string]string{
		"https://far.test": "127.0.0.1:1", "http://far.test": "127.0.0.1:2", "https://llm.near.test": "", "http://127.0.0.1:3": "",
	} {
		to, err := url.Parse(address)
		require.NoError(t, err)
		proxy, err := client.http.Transport.(*http.Transport).Proxy(&http.Request{URL: to})
		require.NoError(t, err)
		if proxy == nil {
			proxy = &url.URL{}
		}
		assert.Equal(t, want, proxy.Host, address)
	}
}

// FuzzEvents checks that neither the line ends nor the way that a stream arrives matter.
func FuzzEvents(f *testing.F) {
	f.Add("\uFEFF: ping\n\nevent: a\ndata: 1\ndata:2\n\ndata: [DONE]")
	f.Fuzz(func(t *testing.T, stream string) {
		stream = strings.ReplaceAll(stream, "\r", "")
		var want []string
		for data, err := range Events(strings.NewReader(stream)) {
			require.NoError(t, err)
			want = append(want, string(data))
		}
		for _, end := range []string{"\n", "\r", "\r\n"} {
			var got []string
			for data, err := range Events(iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(stream, "\n", end)))) {
				require.NoError(t, err)
				got = append(got, string(data))
			}
			require.Equal(t, want, got, "%q", end)
		}
	})
}

// FuzzCursor checks that a cursor takes what is JSON and nothing else.
func FuzzCursor(f *testing.F) {
	f.Add([]byte(`{"a":[{"t":"\n","v":[1],"a":null},2],"t":3,"b":{}} `))
	f.Add([]byte(`{"a":[{"t":"x"`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c Cursor
		var read func(name []byte)
		read = func(name []byte) {
			switch string(name) {
			case "a":
				c.First(func() { c.Fields(read) })
			case "t":
				c.Text()
			case "v":
				c.Value()
			}
		}
		c.Start(data)
		c.Fields(read)
		require.Equal(t, json.Valid(data), c.End() == nil)
	})
}
