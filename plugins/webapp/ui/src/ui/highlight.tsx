import type { ReactNode } from 'react'

// One small scanner for families of languages, since a library of grammars would double the page.
const slashes = String.raw`//.*|/\*[^]*?(?:\*/|$)`
const families: [languages: string, comment: string][] = [
  ['c h cpp c++ cs csharp dart go golang java js javascript json jsonc jsx kotlin kt mjs php proto rs rust scala swift ts tsx typescript zig', slashes],
  ['bash dockerfile elixir fish make makefile perl powershell py python r rb ruby sh shell toml yaml yml zsh', String.raw`(?<!\S)#.*`],
  ['lua sql', '--.*'],
]

const keywords = `as async await break case catch class const continue def default defer do done elif else end enum except export extends
false False fi finally fn for from func function if impl import in interface let match mut new nil None null package private pub public
raise range return select static struct switch then throw trait true True try type use var void while with yield`.split(/\s/).join('|')

const strings = String.raw`"""[^]*?"""|"(?:\\.|[^"\\\n]){0,2000}"|'(?:\\.|[^'\\\n]){0,2000}'|\x60[^\x60]*\x60`
const kinds = ['comment', 'literal', 'number', 'keyword']
const longest = 50_000 // characters; longer code stays plain

/** Returns code with its comments, strings, numbers and keywords in spans. */
export function highlight(code: string, language = ''): ReactNode {
  const [, comment] = families.find(([languages]) => languages.split(' ').includes(language.toLowerCase())) ?? []
  if (!comment || code.length > longest) return code
  // Splitting gives plain text, and then a part for each group, of which one has matched.
  const parts = code.split(new RegExp(String.raw`(${comment})|(${strings})|\b(\d[\w.]*)|(?<![\w.-])(${keywords})\b`))
  return parts.map((part, i) => {
    const kind = kinds[(i % (kinds.length + 1)) - 1]
    return kind && part ? <span key={i} className={kind}>{part}</span> : part
  })
}
