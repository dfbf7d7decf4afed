import { memo } from 'react'
import { href } from '../lib/route'
import { Boundary, Slot, type SessionProps } from '../lib/slots'
import { CopyButton, Fold, IconButton, LongText } from '../ui/controls'
import { Images } from '../ui/Images'
import { Markdown } from '../ui/Markdown'
import { fork } from './Actions'
import type { Item } from './conversation'
import { ToolCard } from './ToolCard'

type Props = SessionProps & { item: Item }

export const ItemView = memo((props: Props) => (
  <Boundary name="A message">
    <Slot name="conversation.chat.node" id={props.item.kind} props={props}><Standard {...props} /></Slot>
  </Boundary>
))

function Standard({ item, conversation }: Props) {
  switch (item.kind) {
    case 'user':
      return <p className="prompt"><LongText text={item.text} /><Images of={item.images} /></p>
    case 'text':
      return <Markdown text={item.text} />
    case 'reasoning':
      return <Fold className="aside" open={item.live} summary={item.live ? 'Thinking…' : 'Reasoning'}><Markdown text={item.text} /></Fold>
    case 'aside':
      return <Fold className="aside" summary={<span className="clip">Context from {item.from}</span>}><p className="verbatim"><LongText text={item.text} /></p></Fold>
    case 'tool':
      return <ToolCard call={item} cwd={conversation.state.get()?.header?.cwd} />
    case 'command':
      return (
        <div className={`command ${item.result?.failed ? 'failed' : ''}`}>
          <b>{item.line}</b>
          {item.result?.text !== '' && <pre>{item.result?.text ?? '…'}</pre>}
        </div>
      )
    case 'notice':
      return <p className={item.failed ? 'note bad' : 'notice'}>{item.text} {item.needsKey && <a href={href('settings')}>Open Settings</a>}</p>
    case 'end':
      return (
        <div className="turn-end">
          <CopyButton text={item.answer} />
          <IconButton icon="fork" label="Fork from here" onClick={() => fork(conversation, item.turn)} />
        </div>
      )
  }
}
