package js_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js"
)

func TestModuleFormats(t *testing.T) {
	const pkg = "node_modules/p/"
	for name, files := range map[string]map[string]string{
		"importers share a host module's namespace, whose bindings are live": {
			pkg + "index.js": `import * as path from 'node:path'; import { other } from './other.js'; import { report } from 'test'
				export function apply() {
					path.default.extname = () => 'ok'
					report(path === other && Object.keys(path).includes('join') && path.extname('a.txt'))
				}`,
			pkg + "other.js": `import * as path from 'node:path'; export const other = path`},
		"CommonJS": {pkg + "index.js": `module.exports = { apply() { require('test').report('ok') } }`},
		"transpiled CommonJS": {pkg + "index.js": `Object.defineProperty(exports, '__esModule', { value: true })
			exports.default = () => { require('test').report('ok') }`},
		"top-level await in an import": {
			pkg + "index.js": `import { word } from './word.js'; import { report } from 'test'; export default () => { report(word) }`,
			pkg + "word.js":  `export const word = await Promise.resolve('ok')`},
		"a BOM, a hashbang and CRLF": {
			pkg + "package.json": "\ufeff{\"main\": \"main.js\"}\r\n",
			pkg + "main.js":      "\ufeff#!/usr/bin/env node\r\nimport { report } from 'test'\r\nexport const apply = () => { report(import.meta.url && 'ok') }\r\n"},
		"UTF-16, as PowerShell saves it": {
			pkg + "index.js": "\xff\xfe" + strings.Join(strings.Split(`import './empty.js'; export default () => { require('test').report('ok') }`, ""), "\x00") + "\x00",
			pkg + "empty.js": ""},
		"TypeScript whose build is missing": {
			pkg + "package.json": `{"type": "module", "exports": {".": {"types": "./lib/index.d.ts", "default": "./lib/index.js"}}}`,
			pkg + "src/index.ts": `import { Word } from './word.js'; import { report } from 'test'; export const apply = (): void => { report(Word.Ok) }`,
			pkg + "src/word.ts":  `export enum Word { Ok = 'ok' }`},
		"import.meta is each file's own": {
			pkg + "index.js": `import { at } from './sub/at.js'; import { report } from 'test'
				export const apply = () => { report(at.endsWith('/p/sub/at.js') && import.meta.dirname.endsWith('p') && 'ok') }`,
			pkg + "sub/at.js": `const __filename = import.meta.url; export const at = __filename`},
		"a computed import": {
			pkg + "index.js": `import { report } from 'test'
				export async function apply() { const file = ['.', 'late.js'].join('/'); report((await import(file)).default) }`,
			pkg + "late.js": `export default await 'ok'`},
		"an optional dependency that is absent": {
			pkg + "index.js": `import { report } from 'test'
				export async function apply() { report(await import('absent').catch(e => e.code === 'MODULE_NOT_FOUND' && 'ok')) }`},
		"super in an async generator": {
			pkg + "index.js": `import { report } from 'test'
				class Base { async *words() { yield 'o' } }
				class More extends Base { async *words() { yield* super.words(); yield await 'k' } }
				export async function apply() { let text = ''; for await (const word of new More().words()) text += word; report(text) }`},
		"the prototype of async iterators": {
			pkg + "index.js": `import { report } from 'test'
				const base = Object.getPrototypeOf(Object.getPrototypeOf(
					/* empty */ async function* () {
					}).prototype)
				const once = { __proto__: base, next: async () => ({ value: 'ok' }) }
				export async function apply() { for await (const word of once) return report(word) }`},
		"an addon that is chosen by a pattern": {
			pkg + "index.js": `exports.apply = () => {
				try { require('./bin/' + ['any'][0] + '/a.node') } catch (e) { require('test').report(e.code === 'ERR_DLOPEN_FAILED' && 'ok') } }`,
			pkg + "bin/any/a.node": "\x7fELF"},
		"a host package by its resolved path": {
			pkg + "index.js": `import { createRequire } from 'node:module'; import { pathToFileURL } from 'node:url'
				const { report } = await import(pathToFileURL(createRequire(import.meta.url).resolve('test')).href)
				export const apply = () => { report('ok') }`},
		"a host package beats an installed copy": {
			"node_modules/test/index.js": `exports.report = () => {}`,
			pkg + "index.js":             `import { report } from 'test'; export const apply = () => { report('ok') }`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write(pkg+"package.json", `{}`)
			for file, content := range files {
				f.write(file, content)
			}
			_, err := f.load("p", "p", nil)
			require.NoError(t, err)
			assert.JSONEq(t, `["ok"]`, f.report())
		})
	}
}

func TestLoadErrorsPointAtTheSource(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"syntax":          {"\nexport function apply( {", `my plugin.ts:2:`},
		"missing import":  {"\n\nimport 'left-out'", `"left-out".*my plugin.ts:3:`},
		"top-level throw": {"type A = 1\n\nthrow new Error('boom')", `boom \(.*my plugin.ts:3:`},
		"setup throw":     {"export async function apply() {\n await 0\n null.x }", `TypeError: .*my plugin.ts:3:`},
		"no plugin":       {"export const name = 'x'", `not a plugin`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("my plugin.ts", c.source)
			_, err := f.load("p", "./my plugin.ts", nil)
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
			assert.NotContains(t, err.Error(), "\n")
		})
	}
}

func TestTheCacheFollowsContent(t *testing.T) {
	f := newFixture(t)
	compile := func() *js.Source {
		source, err := f.host.Compile(t.Context(), js.Request{Name: "p", Specifier: "p", Dir: f.dir})
		require.NoError(t, err)
		return source
	}
	f.write("node_modules/p/package.json", `{"main": "lib/index.js"}`)
	f.write("node_modules/p/src/index.ts", `export { apply } from './apply'`)
	f.write("node_modules/p/src/apply.ts", `export const apply = () => 1`)
	first := compile()
	assert.Contains(t, first.Files, filepath.Join(f.dir, "node_modules/p/src/apply.ts"))
	assert.Equal(t, first.Digest, compile().Digest)

	f.write("node_modules/p/src/apply.ts", `export const apply = () => 2`)
	second := compile()
	assert.NotEqual(t, first.Digest, second.Digest, "an import changed")

	f.write("node_modules/p/lib/index.js", `export const apply = () => 3`)
	assert.NotEqual(t, second.Digest, compile().Digest, "the build appeared")
}
