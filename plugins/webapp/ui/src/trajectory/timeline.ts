import { describeUsage, gist, senderOf, textOf } from '../lib/format'
import type { SessionEvent, TraceStep } from '../lib/types'

/** One line of the timeline. */
export interface Moment {
  seq: number
  time: number
  turn: number
  kind: 'input' | 'model' | 'tool' | 'event'
  label: string
  text: string
  note?: string
  tookMs?: number
  failed?: boolean
  trace?: TraceStep[]
  events: SessionEvent[]
}

const plumbing = new Set(['assistant/chunk', 'step/end', 'session/end-seed'])

export function timeline(events: SessionEvent[]): Moment[] {
  const moments: Moment[] = []
  const calls = new Map<string | undefined, Moment>()
  const senders = new Map<string, string | undefined>() // a message's id to the plugin that sent it
  let turn = 0
  let stepBegan = 0

  for (const event of events) {
    const add = (kind: Moment['kind'], label: string, text: string, rest?: Partial<Moment>) =>
      moments.push({ seq: event.seq, time: event.time, turn, kind, label, text, events: [event], ...rest })
    switch (event.type) {
      case 'turn/start':
        turn = event.data.turn
        break
      case 'step/start':
        stepBegan = event.time
        break
      case 'agent/inbox/spliced':
        for (const message of event.data.inserted ?? []) senders.set(message.id, event.data.by)
        break
      case 'user/message': {
        const { id, source, content } = event.data
        const sender = source.kind === 'user' ? undefined : senders.get(id)
        add('input', senderOf(event.data), textOf(content), { note: sender && `sent by ${sender}` })
        break
      }
      case 'assistant/message': {
        const { step, message, usage } = event.data
        const asked = message?.content.filter(block => block.type === 'tool-call').map(block => block.name) ?? []
        const text = textOf(message?.content) || `Calls ${asked.join(', ') || 'nothing'}`
        add('model', `step ${step}`, text, { note: usage && describeUsage(usage), tookMs: event.time - stepBegan })
        break
      }
      case 'llm/retry':
        add('model', 'failed', event.data.failure.message, { failed: true })
        break
      case 'tool/call':
        add('tool', event.data.name, gist(event.data))
        calls.set(event.data.callId, moments.at(-1)!)
        break
      case 'tool/trace': {
        const call = calls.get(event.data.callId)
        if (call) call.trace = event.data.steps
        break
      }
      case 'tool/result': {
        const [result] = event.data.message.content
        const call = calls.get(result?.toolCallId)
        if (!call) break
        Object.assign(call, { tookMs: event.time - call.time, failed: result?.isError, note: event.data.by && `denied by ${event.data.by}` })
        call.events.push(event)
        calls.delete(result?.toolCallId)
        break
      }
      case 'turn/end': {
        const { kind, error } = event.data.reason
        add(error ? 'model' : 'event', 'turn/end', error?.message ?? kind, { failed: Boolean(error) })
        break
      }
      default:
        if (!plumbing.has(event.type)) add('event', event.type, JSON.stringify(event.data).slice(0, 200))
    }
  }
  return moments
}
