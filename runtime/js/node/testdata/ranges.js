const b = Buffer.from("abcabc");
const odd = [undefined, null, NaN, -100, -2, -0.5, 0, 1.9, 4, 6, 100, Infinity, -Infinity];
for (const value of ["bc", "", 99, 355, Buffer.from("ca")]) print(odd.map((at) => b.indexOf(value, at)), odd.map((at) => b.lastIndexOf(value, at)));
for (const start of odd) print(odd.map((end) => b.toString("utf8", start, end)));
const params = (edit) => { const url = new URL("http://a/?x=1#h"); edit(url, url.searchParams); return [url.href, `${url.searchParams}`]; };
const { format, isDeepStrictEqual } = require("node:util");
await check(
  () => [b.indexOf("6263", "hex"), b.lastIndexOf("6263", 3, "hex")],
  () => b.indexOf({}),
  () => b.indexOf(),
  () => { const c = Buffer.from("abcdef"); return [c.copy(c, 1, 0, 4), `${c}`, c.copy(c, 0, 4, 2), c.write("xyz", 4), `${c}`]; },
  () => Buffer.concat([b, new Uint8Array([1])], 8),
  () => Buffer.from("é\ud83d\ude00\ud83da\ude00\ud83d").toString("hex"),
  () => { const gone = new Uint8Array(4); structuredClone(gone.buffer, { transfer: [gone.buffer] }); return new TextDecoder().decode(gone); },
  () => params((url, p) => { p.append("a b", "*~'é+"); p.append("c", ""); }),
  () => params((url, p) => { p.append("a", 1); url.pathname = "/p"; p.append("b", 2); }),
  () => params((url, p) => { p.append("a", 1); url.search = "y=2"; }),
  () => params((url, p) => { p.delete("x"); }),
  () => [...new URLSearchParams("?a=1=2&&b&%zz=%ff+%2B")],
  () => [format("%d%% %s %z %", -0, 2n, null), format("%%s %s %s", 1), format("%i", "4.5x", 0, true)],
  () => isDeepStrictEqual(new Map([[1, {}], [{ a: 1 }, 2], ["k", 3]]), new Map([["k", 3], [{ a: 1 }, 2], [1, {}]])),
  () => [isDeepStrictEqual(new Map([[1, 2]]), new Map([[1, 3]])), isDeepStrictEqual(new Set([1, [1]]), new Set([[2], 1]))],
);
