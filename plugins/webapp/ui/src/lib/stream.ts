import { useEffect } from 'react'
import type { Conversation } from '../chat/conversation'
import { call, invalidate, messageOf, url } from './api'
import { Store } from './store'

const retryMs = 1000

/** Why the page is not live, if it is not. */
export const outage = new Store<string | undefined>(undefined)

/** Yields the name and the data of each server-sent event. An EventSource could not send the token. */
async function* eventsOf(response: Response) {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader()
  let name = ''
  let unfinished = ''
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop()!
    for (const line of lines) {
      if (line.startsWith('event: ')) name = line.slice('event: '.length)
      else if (line.startsWith('data: ')) yield [name, JSON.parse(line.slice('data: '.length))] as const
    }
  }
}

/**
 * Follows the host, and a conversation if there is one. Each connection asks for the first event
 * that the page lacks, so none is lost or repeated. A hidden tab gives its connection up, since a
 * browser allows only six to one server.
 */
export function useStream(conversation?: Conversation) {
  useEffect(() => {
    let connection: AbortController | undefined
    let timer: number | undefined

    function close() {
      connection?.abort()
      clearTimeout(timer)
    }

    async function follow(signal: AbortSignal) {
      const path = conversation ? url`/events?session=${conversation.id}&from=${conversation.next ?? ''}` : '/events'
      const response = await call('GET', path, undefined, signal).catch(error => void (signal.aborted || outage.set(messageOf(error))))
      if (!response) return
      for await (const [name, data] of eventsOf(response)) {
        if (signal.aborted) return
        outage.set(undefined)
        if (name === 'ready') invalidate()
        else if (name === 'changed') invalidate(data)
        else if (name === 'reset') conversation?.reset(data)
        else if (name === 'events') conversation?.append(data)
        else if (name === 'state') conversation?.setState(data)
        else if (name === 'failure') conversation?.fail(data)
      }
    }

    function connect() {
      close()
      if (document.hidden) return
      const { signal } = (connection = new AbortController())
      const retry = () => void (signal.aborted || (timer = setTimeout(connect, retryMs)))
      follow(signal).then(retry, retry)
    }

    connect()
    document.addEventListener('visibilitychange', connect)
    return () => {
      close()
      document.removeEventListener('visibilitychange', connect)
    }
  }, [conversation])
}
