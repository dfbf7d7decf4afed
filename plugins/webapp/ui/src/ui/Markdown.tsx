// Markdown is only lexed; its tokens become elements, so no text is ever read as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked'
import { createElement, Fragment, memo, type ReactNode } from 'react'
import { CopyButton } from './controls'
import { highlight } from './highlight'

const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' }
const unescape = (text: string) => text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name: string) => entities[name]!)

const render = (tokens: Token[] = []) => tokens.map((token, i) => <Fragment key={i}>{element(token as MarkedToken)}</Fragment>)

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'space':
    case 'def':
      return null
    case 'paragraph':
      return <p>{render(token.tokens)}</p>
    case 'heading':
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, render(token.tokens))
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return createElement(token.type, null, render(token.tokens))
    case 'br':
    case 'hr':
      return createElement(token.type)
    case 'code':
      return <Code language={token.lang} text={token.text} />
    case 'codespan':
      return <code>{token.text}</code>
    case 'list':
      return createElement(token.ordered ? 'ol' : 'ul', { start: token.start || undefined }, render(token.items))
    case 'list_item':
      return <li>{render(token.tokens)}</li>
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ '
    case 'table':
      return <Table table={token} />
    case 'link':
      return <Link to={token.href}>{render(token.tokens)}</Link>
    case 'image': // fetching it would tell a server what the model wrote into its address
      return <Link to={token.href}>{token.text || 'image'}</Link>
    case 'text':
      return token.tokens ? render(token.tokens) : unescape(token.text)
    case 'escape':
      return token.text
    case 'html':
      return token.block ? <p className="verbatim">{token.raw.trimEnd()}</p> : token.raw
  }
}

function Link({ to, children }: { to: string; children: ReactNode }) {
  if (!/^(https?:\/\/|mailto:)/i.test(to)) return <span title={to}>{children}</span>
  return <a href={to} title={to} target="_blank" rel="noopener noreferrer">{children}</a>
}

function Table({ table }: { table: Tokens.Table }) {
  const cells = (row: Tokens.TableCell[]) =>
    row.map((cell, key) => createElement(cell.header ? 'th' : 'td', { key, style: { textAlign: cell.align ?? undefined } }, render(cell.tokens)))
  return (
    <div className="scroll-x">
      <table>
        <thead><tr>{cells(table.header)}</tr></thead>
        <tbody>{table.rows.map((row, i) => <tr key={i}>{cells(row)}</tr>)}</tbody>
      </table>
    </div>
  )
}

const Code = ({ language, text }: { language?: string; text: string }) => (
  <figure className="code">
    <figcaption>{language || 'text'}<CopyButton text={text} /></figcaption>
    <pre>{highlight(text, language)}</pre>
  </figure>
)

// While an answer streams, only its last block is drawn again.
const Block = memo(({ token }: { token: Token }) => element(token as MarkedToken), (a, b) => a.token.raw === b.token.raw)

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="markdown">{Lexer.lex(text).map((token, i) => <Block key={i} token={token} />)}</div>
))
