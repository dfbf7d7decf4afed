import { useState } from 'react'
import { download, request } from '../lib/api'
import { go } from '../lib/route'
import type { SessionProps } from '../lib/slots'
import { useStore } from '../lib/store'
import { IconButton, TextField } from '../ui/controls'
import { FormDialog } from '../ui/Dialog'
import { Icon } from '../ui/Icon'
import { attempt, toast } from '../ui/Toasts'
import type { Conversation } from './conversation'

/** Opens a copy of the first turns, or of them all. */
export function fork(conversation: Conversation, turns = 0) {
  attempt(async () => {
    go('session', (await request<{ id: string }>('POST', `${conversation.path}/fork`, { turns })).id)
    toast('This is the fork. The original is unchanged.')
  })
}

export const ForkButton = ({ conversation }: SessionProps) => <IconButton icon="fork" label="Fork" onClick={() => fork(conversation)} />

const save = ({ id, path }: Conversation, format: string) => attempt(() => download(`${path}/export?format=${format}`, `${id}.${format}`))

export const ExportButton = ({ conversation }: SessionProps) => (
  <>
    <IconButton icon="download" label="Export" popoverTarget="export" />
    <div id="export" className="menu" popover="auto" onClick={event => event.currentTarget.hidePopover()}>
      <button type="button" className="item" onClick={() => save(conversation, 'md')}><Icon name="download" />Markdown</button>
      <button type="button" className="item" onClick={() => save(conversation, 'jsonl')}><Icon name="download" />Full log, as JSON Lines</button>
    </div>
  </>
)

export function MoreButton({ conversation }: SessionProps) {
  const [title, setTitle] = useState<string>()
  const archived = useStore(conversation.state)?.archived
  const setArchived = (archived: boolean) => request('PUT', `${conversation.path}/archived`, { archived })
  const archive = () => attempt(async () => {
    await setArchived(true)
    go('new')
    toast('Archived. A search still finds it.')
  })
  return (
    <>
      <IconButton icon="more" label="More" popoverTarget="more" />
      <div id="more" className="menu" popover="auto" onClick={event => event.currentTarget.hidePopover()}>
        <button type="button" className="item" onClick={() => setTitle(conversation.state.get()?.title ?? '')}>Rename</button>
        {archived
          ? <button type="button" className="item" onClick={() => attempt(() => setArchived(false))}>Take out of the archive</button>
          : <button type="button" className="item" onClick={archive}>Stop and archive</button>}
      </div>
      {title !== undefined && (
        <FormDialog title="Rename" save={() => request('PUT', `${conversation.path}/title`, { title })} onClose={() => setTitle(undefined)}>
          <TextField label="Title" required value={title} onChange={setTitle} />
        </FormDialog>
      )}
    </>
  )
}
