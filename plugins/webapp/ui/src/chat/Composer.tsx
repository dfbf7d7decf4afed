import { useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { url, useAction, useResource } from '../lib/api'
import { Slot, type InputProps } from '../lib/slots'
import type { Skill } from '../lib/types'
import { IconButton, Problem } from '../ui/controls'

interface Props extends InputProps {
  draftKey: string
  cwd?: string
  send(text: string, steer: boolean): Promise<unknown>
  cancel?(): void
}

const maxOffers = 50
const maxStored = 500_000 // characters; a browser gives the page a few megabytes in all

const drafts = new Map<string, string>()

/** Text that outlasts a visit to another page and, unless it is huge, a reload. */
function useDraft(key: string) {
  const [text, setText] = useState(() => drafts.get(key) ?? sessionStorage.getItem(`draft ${key}`) ?? '')
  function save(next: string) {
    setText(next)
    drafts.set(key, next)
    if (next && next.length <= maxStored) sessionStorage.setItem(`draft ${key}`, next)
    else sessionStorage.removeItem(`draft ${key}`)
  }
  return [text, save] as const
}

/** Returns the commands, and then the skills, that complete a text such as "/re". */
function useOffers(text: string, commands: { name: string; description: string }[] = [], cwd = '') {
  const typing = /^\/\S{0,100}$/.test(text)
  const skills = useResource<Skill[]>(typing ? url`/skills?cwd=${cwd}` : undefined, 'skills').data ?? []
  if (!typing) return []
  const taken = new Set(commands.map(command => command.name))
  const usable = skills.filter(skill => skill.status === 'active' && skill.invocation?.userInvocable && skill.scope !== 'conversation' && !taken.has(skill.name))
  return [...commands, ...usable.map(({ name, description }) => ({ name, description: `Skill: ${description}` }))]
    .filter(({ name }) => name.startsWith(text.slice(1)))
    .sort((a, b) => Number(`/${b.name}` === text) - Number(`/${a.name}` === text))
    .slice(0, maxOffers)
}

export function Composer({ draftKey, cwd, state, choose, send, cancel }: Props) {
  const [text, setText] = useDraft(draftKey)
  const [selected, setSelected] = useState(0)
  const { error, run } = useAction()
  const input = useRef<HTMLTextAreaElement>(null)
  useEffect(() => void (matchMedia('(hover: hover)').matches && input.current?.focus()), [])

  const offers = useOffers(text, state.commands, cwd)
  const offer = offers[selected % offers.length]

  function submit(steer = false) {
    if (!text.trim()) return
    setText('')
    void run(() => send(text, steer).catch(cause => {
      setText([text, input.current?.value].filter(Boolean).join('\n'))
      throw cause
    }))
  }

  function complete(name: string) {
    setText(`/${name} `)
    input.current?.focus()
  }

  function pressed(event: KeyboardEvent) {
    const { key, shiftKey } = event
    if (event.nativeEvent.isComposing || shiftKey) return
    if (offer && (key === 'ArrowDown' || key === 'ArrowUp')) setSelected(selected + (key === 'ArrowDown' ? 1 : offers.length - 1))
    else if (offer && (key === 'Tab' || (key === 'Enter' && text !== `/${offer.name}`))) complete(offer.name)
    else if (key === 'Enter') submit(event.ctrlKey || event.metaKey)
    else if (key === 'Escape' && state.running) cancel?.()
    else return
    event.preventDefault()
  }

  return (
    <div className="composer">
      {offer && (
        <div id="offers" className="offers" role="listbox" aria-label="Commands">
          {offers.map(({ name, description }) => (
            <div
              key={name}
              id={`offer-${name}`}
              role="option"
              aria-selected={name === offer.name}
              ref={element => void (name === offer.name && element?.scrollIntoView({ block: 'nearest' }))}
              onClick={() => complete(name)}
            >
              <b>/{name}</b>
              <span className="clip">{description}</span>
            </div>
          ))}
        </div>
      )}
      <Problem text={error} />
      <textarea
        ref={input}
        aria-label="Message"
        aria-controls={offer && 'offers'}
        aria-activedescendant={offer && `offer-${offer.name}`}
        placeholder={state.running ? 'Queue a message, or steer this turn' : 'Describe a task, or type / for commands'}
        value={text}
        onKeyDown={pressed}
        onChange={event => {
          setText(event.target.value)
          setSelected(0)
        }}
      />
      <div className="controls">
        <div className="pickers"><Slot name="conversation.input.left" props={{ state, choose }} /></div>
        <Slot name="conversation.input.right" props={{ state, choose }} />
        {state.running && text.trim() && <button type="button" className="steer" title="Add it to this turn (Ctrl+Enter)" onClick={() => submit(true)}>Steer</button>}
        {state.running && <IconButton icon="stop" label="Stop" className="round stop" onClick={cancel} />}
        {(!state.running || text.trim()) && (
          <IconButton icon="send" label={state.running ? 'Queue' : 'Send'} className="round primary" disabled={!text.trim()} onClick={() => submit()} />
        )}
      </div>
    </div>
  )
}
