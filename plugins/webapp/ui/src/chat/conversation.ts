import { request, url } from '../lib/api'
import { duration, imagesOf, senderOf, textOf } from '../lib/format'
import { Store } from '../lib/store'
import type { Attachment, Diff, Page, SessionEvent, SessionState } from '../lib/types'

export interface ToolItem {
  kind: 'tool'
  key: string
  name: string
  arguments: string
  result?: { text: string; failed: boolean; diffs?: Diff[]; images?: Attachment[]; by?: string }
}

/** One thing in the chat. An item never changes; it is replaced, so that React can skip the rest. */
export type Item =
  | ToolItem
  | { kind: 'user' | 'text' | 'reasoning'; key: string; text: string; live?: boolean; images?: Attachment[] }
  | { kind: 'aside'; key: string; from: string; text: string }
  | { kind: 'command'; key: string; line: string; result?: { text?: string; failed: boolean } }
  | { kind: 'notice'; key: string; text: string; failed?: boolean; needsKey?: boolean }
  | { kind: 'end'; key: string; turn: number; answer: string }

/** Turns events into items, each event once. */
class Transcript {
  items: Item[] = []
  streaming: Extract<Item, { live?: boolean }>[] = []
  #open = new Map<string, number>() // a call or a command without its result, to its place
  #step = 0 // where the step began, so that an answer keeps the keys that it streamed under
  #answer = ''

  add(event: SessionEvent) {
    const key = String(event.seq)
    if (typeof event.surfaceOp === 'object') {
      // It rewrites what the model sees, and not what happened.
      if (event.type === 'user/message') this.items.push({ kind: 'aside', key, from: 'the summary of earlier messages', text: textOf(event.data.content) })
      return
    }
    switch (event.type) {
      case 'step/start':
        this.#step = event.seq
        return
      case 'user/message': {
        const [from, text] = [senderOf(event.data), textOf(event.data.content)]
        return this.items.push(from === 'user' ? { kind: 'user', key, text, images: imagesOf(event.data.content) } : { kind: 'aside', key, from, text })
      }
      case 'assistant/chunk':
        return this.#stream(event.data.chunk)
      case 'assistant/message':
        this.streaming = []
        return event.data.message?.content.forEach(({ type, text }, i) => {
          if (text && (type === 'text' || type === 'reasoning')) this.items.push({ kind: type, key: `${this.#step}.${i}`, text })
          if (text && type === 'text') this.#answer = text
        })
      case 'tool/call':
        return this.#begin(event.data.callId, { kind: 'tool', key, name: event.data.name, arguments: event.data.arguments })
      case 'tool/result': {
        const { message, meta, by } = event.data
        return message.content.forEach(({ toolCallId = '', content, isError = false }) =>
          this.#finish(toolCallId, { text: textOf(content), failed: isError, diffs: meta?.diffs, images: imagesOf(content), by }))
      }
      case 'command/run':
        return this.#begin(event.data.commandId, { kind: 'command', key, line: `/${event.data.name}${event.data.args ?? ''}` })
      case 'command/done':
        return this.#finish(event.data.commandId, { text: event.data.text ?? '', failed: event.data.kind === 'error' })
      case 'llm/retry':
        this.streaming = []
        return this.items.push({ kind: 'notice', key, text: `${event.data.failure.message}; retry ${event.data.retry} in ${duration(event.data.delayMs)}` })
      case 'plugin/change': {
        const { id, kind, error } = event.data
        return this.items.push({ kind: 'notice', key, text: `Plugin ${id} ${kind}${error ? `: ${error}` : ''}`, failed: kind === 'failed' })
      }
      case 'turn/end':
        return this.#end(key, event.data)
    }
  }

  #stream({ type, text = '' }: { type: string; text?: string }) {
    const kind = type === 'text-delta' ? 'text' : type === 'reasoning-delta' ? 'reasoning' : undefined
    if (!kind) return
    const last = this.streaming.pop()
    if (last?.kind === kind) return this.streaming.push({ ...last, text: last.text + text })
    if (last) this.streaming.push({ ...last, live: false })
    this.streaming.push({ kind, key: `${this.#step}.${this.streaming.length}`, text, live: true })
  }

  #begin(id: string, item: Item) {
    this.#open.set(id, this.items.push(item) - 1)
  }

  #finish(id: string, result: ToolItem['result']) {
    const at = this.#open.get(id) ?? -1
    const item = this.items[at]
    if (item?.kind === 'tool' || item?.kind === 'command') this.items[at] = { ...item, result }
    this.#open.delete(id)
  }

  #end(key: string, { turn, reason }: Extract<SessionEvent, { type: 'turn/end' }>['data']) {
    const endings: Record<string, string> = {
      'aborted': reason.reason?.kind === 'user' ? 'Interrupted.' : `Stopped: ${reason.reason?.reason ?? reason.reason?.kind}.`,
      'interrupted': 'dsh ended during this turn.',
      'max-tokens': 'The answer reached the token limit.',
      'blocked': 'A plugin blocked this turn.',
    }
    const text = reason.error?.message ?? endings[reason.kind]
    if (text) this.items.push({ kind: 'notice', key, text, failed: Boolean(reason.error), needsKey: /^AUTH$|_CREDENTIAL$/.test(reason.error?.code ?? '') })
    if (this.#answer) this.items.push({ kind: 'end', key: `${key}.end`, turn, answer: this.#answer })
    this.streaming = []
    this.#answer = ''
  }
}

/** The page's copy of one session: the end of its log, and as much more as was asked for. */
export class Conversation {
  readonly id: string
  readonly path: string
  readonly state = new Store<SessionState | undefined>(undefined)
  readonly problem = new Store<string | undefined>(undefined)
  readonly log = new Store({ from: 0, events: [] as SessionEvent[], items: [] as Item[] })

  /** The first event that has not arrived. */
  next?: number

  #transcript = new Transcript()
  #events: SessionEvent[] = [] // with chunks only of the answer that is streaming

  constructor(id: string) {
    this.id = id
    this.path = url`/sessions/${id}`
  }

  reset = (page: Page) => {
    this.#transcript = new Transcript()
    this.#events = []
    this.#take(page, page.from)
  }

  append = (page: Page) => this.#take(page, this.log.get().from)

  setState = (state: SessionState) => {
    this.state.set(state)
    this.problem.set(undefined)
  }

  fail = ({ error }: { error: string }) => this.problem.set(error)

  async loadEarlier(all = false) {
    const { from } = this.log.get()
    if (from === 0) return
    const page = await request<Page>('GET', `${this.path}/events?before=${from}&all=${all}`)
    if (this.log.get().from === from) this.reset({ from: page.from, next: this.next!, events: page.events.concat(this.#events) })
  }

  send = (text: string, steer = false) => request<{ kind: string; text?: string }>('POST', `${this.path}/messages`, { text, steer })

  #take(page: Page, from: number) {
    for (const event of page.events) {
      if (event.type === 'assistant/message') while (this.#events.at(-1)?.type === 'assistant/chunk') this.#events.pop()
      this.#events.push(event)
      this.#transcript.add(event)
    }
    this.next = page.next
    this.log.set({ from, events: this.#events, items: this.#transcript.items.concat(this.#transcript.streaming) })
  }
}
