package node_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node"
	"dsh.local/runtime/js/node/nodetest"
)

// BenchmarkStart is a new engine, Install, and the first use of one thing.
func BenchmarkStart(b *testing.B) {
	options := nodetest.Options(b)
	for _, use := range []string{
		"0", "setTimeout", "AbortController", "Buffer", "URL", "process", "console", "require('node:path')", "require('node:url')",
		"require('node:util')", "require('node:events')", "require('node:stream')", "ReadableStream", "new Date().toLocaleString()",
	} {
		b.Run(use, func(b *testing.B) {
			for b.Loop() {
				e := engine.New(slog.Default())
				node.Install(e, options)
				require.NoError(b, e.VM.Set("require", e.Require))
				_, err := e.VM.RunString(use)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkWork(b *testing.B) {
	h := nodetest.New(b, nodetest.Options(b))
	run(b, h, `
		globalThis.text = "héllo wörld, 你好\n".repeat(50_000);
		globalThis.rows = Array.from({ length: 1000 }, (_, id) => ({ id, name: "file" + (id * 7919) % 1000, tags: ["a", "b"] }));`)
	for _, work := range [][2]string{
		{"1 MB through base64", `Buffer.from(Buffer.from(text).toString("base64"), "base64").toString()`},
		{"1 MB through TextDecoder", `new TextDecoder().decode(new TextEncoder().encode(text))`},
		{"1 MB through readline", `for await (const _ of require("node:readline").createInterface(require("node:stream").Readable.from([text])));`},
		{"1000 small buffers", `for (const row of rows) Buffer.from(row.name).toString("hex")`},
		{"1000 searches", `const b = Buffer.from("one\ntwo\n"); for (const row of rows) b.toString("utf8", 0, b.indexOf(10, row.id % 8))`},
		{"1000 params", `const u = new URL("http://a"); for (const row of rows) u.searchParams.append(row.name, "a b"); u.href`},
		{"1000 formats", `for (const row of rows) require("node:util").format("%s is %d", row.name, row.id)`},
		{"1000 timers", `await Promise.all(rows.map(() => new Promise(resolve => setTimeout(resolve))))`},
		{"1000 joins", `for (const row of rows) require("node:path").join("/a/b", "..", row.name)`},
		{"1000 URLs", `for (const row of rows) new URL("https://example.com/a?name=" + row.name).searchParams.get("name")`},
		{"1000 dates", `for (const row of rows) new Date(row.id * 1e9).toLocaleString("en-US", { timeZone: "Asia/Tokyo" })`},
		{"1000 numbers", `for (const row of rows) (row.id * 1234.5).toLocaleString("en-US")`},
		{"50000 matches", `for (const _ of (text + "!").matchAll(/w(\S+),/g));`},
		{"a queue of 10000", `for (const queue = Array(10000).fill(0); queue.length; ) queue.shift()`},
		{"1000 rows cloned", `structuredClone(rows)`},
		{"1000 rows sorted", `rows.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))`},
	} {
		b.Run(work[0], func(b *testing.B) {
			for b.Loop() {
				run(b, h, work[1])
			}
		})
	}
}
