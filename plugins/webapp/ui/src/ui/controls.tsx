import { useState, type ComponentProps, type ReactNode } from 'react'
import { count, toggled } from '../lib/format'
import { Icon, type IconName } from './Icon'
import { attempt } from './Toasts'

export const IconButton = ({ icon, label, className = '', ...rest }: { icon: IconName; label: string } & ComponentProps<'button'>) => (
  <button type="button" className={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
    <Icon name={icon} />
  </button>
)

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false)
  const copy = () => attempt(async () => {
    await navigator.clipboard.writeText(text)
    setCopied(true)
  })
  return <IconButton icon={copied ? 'check' : 'copy'} label="Copy" onClick={copy} onBlur={() => setCopied(false)} />
}

export const Problem = ({ text }: { text?: string }) => text && <p className="note bad" role="alert">{text}</p>

export const Field = ({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) => (
  <label className="field">
    <span>{label}</span>
    {children}
    {hint && <small>{hint}</small>}
  </label>
)

type TextProps = { label: string; hint?: string; value?: string; onChange(value: string): void; rows?: number } & Pick<
  ComponentProps<'input'>,
  'name' | 'required' | 'placeholder' | 'type' | 'autoComplete' | 'disabled'
>

export const TextField = ({ label, hint, value = '', onChange, rows, ...rest }: TextProps) => (
  <Field label={label} hint={hint}>
    {rows
      ? <textarea rows={rows} value={value} onChange={event => onChange(event.target.value)} {...rest} />
      : <input value={value} spellCheck={false} autoComplete="off" onChange={event => onChange(event.target.value)} {...rest} />}
  </Field>
)

export type Options = [value: string, label: string][]

export const Select = ({ options, onChange, ...rest }: { options: Options; onChange(value: string): void } & Omit<ComponentProps<'select'>, 'onChange'>) => (
  <select onChange={event => onChange(event.target.value)} {...rest}>
    {options.map(([value, label]) => <option key={value} value={value}>{label}</option>)}
  </select>
)

export const Checklist = ({ label, options, value, onChange }: { label: string; options: Options; value: string[]; onChange(value: string[]): void }) => (
  <fieldset className="checklist" aria-label={label}>
    {options.map(([id, text]) => (
      <label key={id}>
        <input type="checkbox" checked={value.includes(id)} onChange={() => onChange(toggled(value, id))} />
        <span className="clip">{text}</span>
      </label>
    ))}
    {options.length === 0 && <small>There are none yet.</small>}
  </fieldset>
)

export const Switch = ({ label, on, onChange }: { label: string; on: boolean; onChange(on: boolean): void }) => (
  <input type="checkbox" role="switch" className="switch" aria-label={label} checked={on} onChange={() => onChange(!on)} />
)

export const Search = ({ label, value, onChange }: { label: string; value: string; onChange(value: string): void }) => (
  <input type="search" aria-label={label} placeholder={label} value={value} onChange={event => onChange(event.target.value)} />
)

export const Tabs = ({ ids, current, hrefOf }: { ids: string[]; current: string; hrefOf(id: string): string }) => (
  <nav className="tabs">
    {ids.map(id => <a key={id} href={hrefOf(id)} aria-current={id === current && 'page'}>{id}</a>)}
  </nav>
)

const longest = 20_000 // characters

/** Text of which only the start is drawn until the rest is asked for, since megabytes would freeze the page. */
export function LongText({ text }: { text: string }) {
  const [whole, setWhole] = useState(false)
  if (whole || text.length <= longest) return text
  return <>{text.slice(0, longest)}… <button type="button" onClick={() => setWhole(true)}>Show all {count(text.length)} characters</button></>
}

/** A disclosure whose content costs nothing until it is open. */
export function Fold({ summary, open: suggested = false, className = '', children }: { summary: ReactNode; open?: boolean; className?: string; children: ReactNode }) {
  const [chosen, setChosen] = useState<boolean>()
  const open = chosen ?? suggested
  return (
    <div className={`fold ${className}`}>
      <button type="button" className="summary" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name="chevron" />
        {summary}
      </button>
      {open && <div className="content">{children}</div>}
    </div>
  )
}

/** A button that asks for a second press, which a double click is not. */
export function DangerButton({ label, onConfirm, disabled }: { label: string; onConfirm(): void; disabled?: boolean }) {
  const [armed, setArmed] = useState(false)
  return (
    <button type="button" className="danger" disabled={disabled} onBlur={() => setArmed(false)} onClick={event => event.detail < 2 && (armed ? onConfirm() : setArmed(true))}>
      {armed ? `Really ${label.toLowerCase()}?` : label}
    </button>
  )
}
