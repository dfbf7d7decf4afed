package nodehttp_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js/node/nodetest"
)

// However a response is cut into packets, the client makes the same of it, and it
// refuses a bad one with one of Node's codes.
func FuzzResponse(f *testing.F) {
	f.Add([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n0\r\n\r\n"), uint8(0))
	f.Add([]byte("HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nabc"), uint8(6))
	f.Add([]byte("HTTP/1.0 404 No\r\nbad\r\n\r\n"), uint8(2))
	host := nodetest.New(f, nodetest.Options(f))
	_, err := host.Run(`globalThis.parse = (bytes, size) => {
		const parser = new (require('internal/http/parser'))()
		let seen = ''
		try {
			for (let at = 0; at < bytes.length; at += size) {
				parser.push(bytes.subarray(at, at + size))
				for (let item; item = parser.next();) {
					if (item.bytes === null) return seen + ' end'
					seen += item.head ? JSON.stringify(item.head) : item.bytes.toString('hex')
					if (item.head) parser.expectBody(Object.fromEntries(item.head.pairs.map(([name, value]) => [name.toLowerCase(), value])))
				}
			}
		} catch (error) {
			if (!error.code?.startsWith('HPE_')) throw error
			return seen + error.code
		}
		return seen
	}`)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, response []byte, size uint8) {
		out, err := host.Run(fmt.Sprintf(`const bytes = Buffer.from('%x', 'hex'); print(parse(bytes, %d + 1) === parse(bytes, 1 << 30))`, response, size))
		require.NoError(t, err)
		require.Equal(t, "true\n", out)
	})
}
