import { useRef, useState } from 'react'
import { request, useResource } from '../lib/api'
import { go, href } from '../lib/route'
import type { Provider, SessionState, Workspace } from '../lib/types'
import { Page } from '../shell/Page'
import { Select, type Options } from '../ui/controls'
import { Icon } from '../ui/Icon'
import { Asks } from './Asks'
import { Composer } from './Composer'
import { Conversation } from './conversation'

/** Nothing is stored until the first message is sent. */
export function NewSession({ cwd }: { cwd?: string }) {
  const defaults = useResource<SessionState>('/defaults', 'commands').data
  const workspaces = useResource<Workspace[]>('/workspaces', 'sessions').data ?? []
  const providers = useResource<Provider[]>('/providers', 'models').data
  const [chosen, setChosen] = useState<Partial<SessionState>>({})
  const commands = useRef(new Map<string, string>()) // the last for each part of the state
  const created = useRef<Conversation>(undefined) // kept if sending fails, for the next try

  const path = cwd ?? workspaces.find(workspace => workspace.current)?.path ?? ''
  const options: Options = workspaces.map(workspace => [workspace.path, workspace.title])
  if (!options.some(([value]) => value === path)) options.push([path, path])
  const state = defaults && { ...defaults, ...chosen }
  const keyless = providers?.find(provider => provider.id === state?.model.provider && provider.apiKeyEnv && !provider.hasKey)

  function choose(command: string, change: Partial<SessionState>) {
    commands.current.set(Object.keys(change).join(), command)
    setChosen({ ...chosen, ...change })
  }

  async function send(text: string) {
    const conversation = (created.current ??= new Conversation((await request<{ id: string }>('POST', '/sessions', { cwd: path })).id))
    for (const [part, command] of commands.current) {
      const result = await conversation.send(command)
      if (result.kind === 'error') throw new Error(result.text)
      commands.current.delete(part)
    }
    await conversation.send(text)
    go('session', conversation.id)
  }

  return (
    <Page title="New conversation">
      <div className="welcome column">
        <h2>What shall we work on?</h2>
        <label className="place" title={path}>
          <Icon name="folder" />
          <Select aria-label="Workspace" value={path} options={options} onChange={next => go('new', next)} />
        </label>
        <Asks />
        {state && <Composer draftKey="new" cwd={path} state={state} choose={choose} send={send} />}
        {keyless && <p className="note warn">{keyless.displayName} has no API key yet. <a href={href('settings')}>Add one in Settings</a>.</p>}
      </div>
    </Page>
  )
}
