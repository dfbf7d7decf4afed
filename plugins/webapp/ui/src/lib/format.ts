import type { Block, Message, Usage } from './types'

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export const count = (n: number) => compact.format(n).replace('K', 'k')

export function duration(ms: number) {
  if (ms < 1) return `${ms.toFixed(2)} ms`
  if (ms < 1000) return `${Math.round(ms)} ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`
}

export function age(time: number) {
  const minutes = Math.floor((Date.now() - time) / 60_000)
  if (minutes < 1) return 'now'
  if (minutes < 60) return `${minutes}m`
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`
}

export const clock = (time: number) => new Date(time).toLocaleTimeString([], { hourCycle: 'h23' })

export const baseName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path

export function textOf(content: Block[] = []): string {
  return content.map(block => (block.type === 'image' ? '[image]' : block.type === 'text' ? block.text : textOf(block.content))).join('')
}

export const imagesOf = (content: Block[] = []) => content.flatMap(block => (block.type === 'image' && block.attachment) || [])

/** Names who put a message before the model. */
export function senderOf({ source }: Message) {
  if (source.kind?.startsWith('subagent-')) return 'a subagent'
  return (source.skill ?? source.plugin ?? source.kind ?? 'a plugin').replace('@deepseek-ai/dsh-', '')
}

export function describeUsage(usage: Usage) {
  const cached = usage.cacheReadTokens ?? 0
  const sent = usage.inputTokens + cached + (usage.cacheWriteTokens ?? 0)
  return `${count(sent)} in · ${Math.round((100 * cached) / (sent || 1))}% cached · ${count(usage.outputTokens)} out`
}

/** Reads a call's arguments, which a model may have written wrongly. */
export function parseArguments(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text)
    if (isObject(value)) return value
  } catch {
    // They are shown as they are.
  }
  return { arguments: text }
}

export const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null && !Array.isArray(value)

export const show = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2))

/** Spells out the characters that a browser would hide, or that would reorder the text around them. */
export const spelled = (text: string) =>
  text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** The argument that says most about a tool's call. */
const subjects = new Map(Object.entries({
  bash: 'command', pwsh: 'command', run_code: 'description',
  read: 'file_path', read_image: 'file_path', write: 'file_path', edit: 'file_path', glob: 'pattern', grep: 'pattern',
  web_fetch: 'url', web_search: 'queries', skill: 'name', ask_user_question: 'questions',
  subagent: 'description', subagent_fork: 'description', delegate_agent: 'agent',
}))

/**
 * Says in a line what a call is about. It goes by the tool, since the model may add an argument
 * that the tool ignores. Of any other tool it names the short ones.
 */
export function gist(call: { name: string; arguments: string }) {
  const args = parseArguments(call.arguments)
  const name = subjects.get(call.name)
  const [first] = name ? [args[name]].flat() : []
  const subject = isObject(first) ? first.question : first
  if (typeof subject === 'string') return subject
  const short = Object.entries(args).filter(([, value]) => typeof value !== 'object' && !String(value).includes('\n'))
  return short.map(entry => entry.join(': ')).join(', ')
}

export const matches = (text: string, wanted: string) => text.toLowerCase().includes(wanted.trim().toLowerCase())

export const toggled = <T>(list: T[], item: T) => (list.includes(item) ? list.filter(other => other !== item) : [...list, item])
