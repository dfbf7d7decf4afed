import { useEffect, useLayoutEffect, useRef, useState } from 'react'
import { request, url } from '../lib/api'
import { count, describeUsage, textOf } from '../lib/format'
import { href } from '../lib/route'
import type { SessionProps } from '../lib/slots'
import { useStore } from '../lib/store'
import type { Message, SessionState } from '../lib/types'
import { IconButton } from '../ui/controls'
import { attempt } from '../ui/Toasts'
import { Asks } from './Asks'
import { Composer } from './Composer'
import { ItemView } from './Items'

export function Chat({ conversation }: SessionProps) {
  const state = useStore(conversation.state)!
  const parent = state.header?.origin && state.header.parentSession
  const cancel = () => attempt(() => request('POST', `${conversation.path}/cancel`))
  const waiting = (label: string, messages: Message[] = []) =>
    messages.map(message => (
      <div key={message.id} className="waiting">
        <span className="badge">{label}</span>
        <span className="clip">{textOf(message.content).slice(0, 500)}</span>
        <IconButton icon="close" label="Take back" onClick={() => attempt(() => request('DELETE', conversation.path + url`/queue/${message.id}`))} />
      </div>
    ))

  return (
    <>
      <Messages conversation={conversation} state={state} />
      <div className="dock column">
        <Asks session={conversation.id} />
        {waiting('Steering', state.steering)}
        {waiting('Queued', state.queued)}
        {!state.running && (state.queued || state.steering) && <small>What is waiting goes out with your next message.</small>}
        {parent ? (
          <p className="note toolbar">
            <span className="spacer">This is a subagent’s work. <a href={href('session', parent)}>Go to the conversation that started it</a>.</span>
            {state.running && <button type="button" onClick={cancel}>Stop</button>}
          </p>
        ) : (
          <Composer draftKey={conversation.id} cwd={state.header?.cwd} state={state} send={conversation.send} choose={command => attempt(() => conversation.send(command))} cancel={cancel} />
        )}
        <Meter state={state} />
      </div>
    </>
  )
}

const nearEnd = 60 // pixels
const pageSize = 200 // items

function Messages({ conversation, state }: SessionProps & { state: SessionState }) {
  const { items, from } = useStore(conversation.log)
  const scroller = useRef<HTMLDivElement>(null)
  const [pinned, setPinned] = useState(true)
  const [limit, setLimit] = useState(pageSize)
  const lastTop = useRef(0)
  const fromEnd = useRef<number>(undefined) // to keep while earlier messages arrive

  // Only the end is drawn, but nothing is dropped from above a reader who has scrolled up.
  const [lengthWhenLeft, setLengthWhenLeft] = useState(0)
  const shown = items.slice(-limit - (pinned ? 0 : Math.max(0, items.length - lengthWhenLeft)))
  const firstKey = shown[0]?.key

  useEffect(() => {
    const element = scroller.current!
    if (!pinned) return
    const observer = new ResizeObserver(() => element.scrollTo(0, element.scrollHeight))
    observer.observe(element)
    observer.observe(element.firstElementChild!)
    return () => observer.disconnect()
  }, [pinned])

  useLayoutEffect(() => {
    if (fromEnd.current) scroller.current!.scrollTo(0, scroller.current!.scrollHeight - fromEnd.current)
    fromEnd.current = undefined
  }, [firstKey])

  function scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!
    if (scrollHeight - scrollTop - clientHeight < nearEnd) setPinned(true)
    else if (pinned && scrollTop < lastTop.current) {
      setPinned(false)
      setLengthWhenLeft(items.length)
    }
    lastTop.current = scrollTop
  }

  function earlier() {
    fromEnd.current = scroller.current!.scrollHeight - scroller.current!.scrollTop
    if (shown.length < items.length) setLimit(limit + pageSize)
    else attempt(() => conversation.loadEarlier())
  }

  return (
    <div className="history">
      <div ref={scroller} className="scroll" onScroll={scrolled}>
        <div className="messages column" role="log" aria-busy={state.running}>
          {(from > 0 || shown.length < items.length) && <button type="button" className="earlier" onClick={earlier}>Show earlier messages</button>}
          {shown.map(item => <ItemView key={item.key} item={item} conversation={conversation} />)}
          {state.running && <p className="working"><span className="dot running" />Working</p>}
        </div>
      </div>
      {!pinned && <IconButton icon="send" label="Go to the latest" className="latest" onClick={() => setPinned(true)} />}
    </div>
  )
}

function Meter({ state: { usage, context } }: { state: SessionState }) {
  return (
    <p className="meter">
      {usage && usage.requests > 0 && <span>{describeUsage(usage)}</span>}
      {context?.window && (
        <span>
          <meter aria-label="Context in use" value={context.tokens} max={context.window} />
          {count(context.tokens)} of {count(context.window)}
        </span>
      )}
    </p>
  )
}
