import { useEffect, useRef, useState } from 'react'
import { request, url, useAction, useResource } from '../lib/api'
import { spelled, toggled } from '../lib/format'
import { href } from '../lib/route'
import type { Ask, Question } from '../lib/types'
import { Problem } from '../ui/controls'
import { Markdown } from '../ui/Markdown'
import { Arguments } from './ToolCard'

interface Answer {
  id: string
  selected: string[]
  custom: string
}

/** Shows the oldest thing that waits for the user in a session or its subagents, or in none. */
export function Asks({ session = '' }: { session?: string }) {
  const ask = useResource<Ask[]>('/asks', 'asks').data?.find(({ sessions }) => sessions.length === 0 || sessions.includes(session))
  return ask && <Card key={ask.id} ask={ask} session={session} />
}

/** Reports whether an element has content below what it shows, since a scroll bar may be hidden. */
function useMoreBelow() {
  const ref = useRef<HTMLDivElement>(null)
  const [more, setMore] = useState(false)
  useEffect(() => {
    const element = ref.current!
    const measure = () => setMore(element.scrollHeight - element.scrollTop - element.clientHeight > 2)
    const observer = new ResizeObserver(measure)
    observer.observe(element)
    element.addEventListener('scroll', measure)
    return () => {
      observer.disconnect()
      element.removeEventListener('scroll', measure)
    }
  }, [])
  return [ref, more] as const
}

/** How long a card must have been in view before it takes an answer, so that a click meant for what was there before gives none. */
const armingMs = 600

function useArmed() {
  const [armed, setArmed] = useState(false)
  useEffect(() => {
    const timer = setTimeout(setArmed, armingMs, true)
    return () => clearTimeout(timer)
  }, [])
  return armed
}

function Card({ ask, session }: { ask: Ask; session: string }) {
  const { busy, error, run } = useAction()
  const [answers, setAnswers] = useState<Answer[]>(() => ask.questions?.map(({ id }) => ({ id, selected: [], custom: '' })) ?? [])
  const armed = useArmed()
  const [body, more] = useMoreBelow()
  const settle = (verdict: object) => void run(() => request('POST', url`/asks/${ask.id}`, verdict))
  const [asker = session] = ask.sessions
  const complete = answers.every(answer => answer.selected.length > 0 || answer.custom.trim())
  return (
    <form
      className="ask"
      aria-label={ask.questions ? 'Questions' : 'Approval'}
      onClickCapture={event => {
        // A double click may be as slow as the user's system allows.
        if (event.detail > 1 && event.target instanceof HTMLButtonElement) {
          event.preventDefault()
          event.stopPropagation()
        }
      }}
      onSubmit={event => {
        event.preventDefault()
        settle({ allow: true, answers })
      }}
    >
      <div ref={body} className="body stack" role="alert">
        {ask.questions?.map((question, i) => (
          <QuestionView key={question.id} question={question} answer={answers[i]!} onChange={answer => setAnswers(answers.with(i, answer))} />
        )) ?? (
          <>
            <h3>Allow {spelled(ask.tool ?? '')}?</h3>
            {ask.reason && <p className={ask.reason.includes('\n') ? 'verbatim mono' : 'verbatim'}>{spelled(ask.reason)}</p>}
            {ask.arguments && <div className="tool"><Arguments text={ask.arguments} /></div>}
          </>
        )}
        <Problem text={error} />
      </div>
      <footer>
        {asker !== session && <a href={href('session', asker)}>Asked by a subagent</a>}
        {more && <span className="badge warn">↓ More below</span>}
        <span className="spacer" />
        <button type="button" disabled={busy || !armed} onClick={() => settle({})}>{ask.questions ? 'Dismiss' : 'Deny'}</button>
        <button type="submit" className="primary" disabled={busy || !armed || !complete}>{ask.questions ? 'Answer' : 'Allow once'}</button>
      </footer>
    </form>
  )
}

function QuestionView({ question, answer, onChange }: { question: Question; answer: Answer; onChange(answer: Answer): void }) {
  const many = question.multiSelect
  return (
    <fieldset className="question">
      <legend>{question.header && <span className="badge">{question.header}</span>} {question.question}</legend>
      {question.detail && <Markdown text={question.detail} />}
      {question.options?.map(({ label, description }) => (
        <label key={label} className="option">
          <input
            type={many ? 'checkbox' : 'radio'}
            name={question.id}
            checked={answer.selected.includes(label)}
            onChange={() => onChange(many ? { ...answer, selected: toggled(answer.selected, label) } : { ...answer, selected: [label], custom: '' })}
          />
          <span>{label} <small>{description}</small></span>
        </label>
      ))}
      <input
        aria-label="Your own answer"
        placeholder="Your own answer"
        value={answer.custom}
        onChange={event => onChange({ ...answer, custom: event.target.value, selected: many ? answer.selected : [] })}
      />
    </fieldset>
  )
}
