import { gist, isObject, parseArguments, show, spelled } from '../lib/format'
import { Slot } from '../lib/slots'
import { Fold } from '../ui/controls'
import { DiffView } from '../ui/DiffView'
import { Images } from '../ui/Images'
import type { ToolItem } from './conversation'

type Props = { call: ToolItem }

export function ToolCard({ call, cwd }: Props & { cwd?: string }) {
  const { result } = call
  const failed = result && (result.failed || /\[exit code: \d+\]\s*$/.test(result.text))
  const status = !result ? 'running' : failed ? 'failed' : 'done'
  const summary = (
    <>
      <b>{call.name}</b>
      <span className="clip mono">{gist(call).replace(`${cwd}/`, '')}</span>
      {result?.by && <span className="badge failed">denied by {result.by}</span>}
      <span className={`dot ${status}`} role="img" aria-label={status} />
    </>
  )
  return (
    <Fold className="tool" summary={summary} open={Boolean(result?.failed || result?.diffs || result?.images?.length) || call.name === 'todo_write'}>
      {result?.failed ? <PlainView call={call} /> : <Slot name="tool.call.toolview" id={call.name} props={{ call }}><PlainView call={call} /></Slot>}
      <Images of={result?.images} />
    </Fold>
  )
}

/** Shows every argument in full, since an approval rests on it. */
export function Arguments({ text }: { text: string }) {
  const args = parseArguments(text)
  const { old_string: oldText, new_string: newText, ...others } = args
  const isEdit = typeof oldText === 'string' && typeof newText === 'string'
  return (
    <>
      <dl className="arguments">
        {Object.entries(isEdit ? others : args).map(([name, value]) => <div key={name}><dt>{spelled(name)}</dt><dd>{spelled(show(value))}</dd></div>)}
      </dl>
      {isEdit && <DiffView diff={{ path: 'the file', oldText: spelled(oldText), newText: spelled(newText) }} />}
    </>
  )
}

const Output = ({ call: { result } }: Props) => result?.text && <pre className={result.failed ? 'output failed' : 'output'}>{result.text}</pre>

const PlainView = ({ call }: Props) => <><Arguments text={call.arguments} /><Output call={call} /></>

export const ShellView = ({ call }: Props) => <><pre className="output">$ {show(parseArguments(call.arguments).command)}</pre><Output call={call} /></>

export function ChangeView({ call }: Props) {
  const { file_path: path, content } = parseArguments(call.arguments)
  if (call.result?.diffs?.length) return call.result.diffs.map((diff, i) => <DiffView key={i} diff={diff} />)
  return typeof content === 'string' ? <DiffView diff={{ path: show(path), oldText: null, newText: content }} /> : <PlainView call={call} />
}

export function TodoView({ call }: Props) {
  const { todos } = parseArguments(call.arguments)
  if (!Array.isArray(todos)) return <PlainView call={call} />
  return <ul className="todos">{todos.filter(isObject).map((todo, i) => <li key={i} data-status={todo.status}>{show(todo.content)}</li>)}</ul>
}
