// What the HTTP API sends. See docs/http-api.md.

export interface Attachment {
  attachmentId: string
  name?: string
  width: number
  height: number
}

export interface Block {
  type: string
  text?: string
  content?: Block[]
  attachment?: Attachment
  toolCallId?: string
  isError?: boolean
  name?: string
  arguments?: string
}

export interface Message {
  id: string
  role: string
  content: Block[]
  source: { kind?: string; plugin?: string; skill?: string }
}

export interface Usage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
}

export interface Selection {
  provider: string
  model: string
  reasoningEffort?: string
}

export interface Diff {
  path: string
  oldText: string | null
  newText: string
}

export interface TraceStep {
  event: string
  plugin: string
  decision: string
  reason?: string
  passed?: boolean
  tookNs: number
}

interface EventData {
  'turn/start': { turn: number }
  'turn/end': { turn: number; reason: { kind: string; reason?: { kind: string; reason?: string }; error?: { message: string; code: string } } }
  'step/start': { turn: number; step: number }
  'user/message': Message
  'assistant/chunk': { chunk: { type: string; text?: string } }
  'assistant/message': { turn: number; step: number; message?: Message; usage?: Usage }
  'tool/call': { callId: string; name: string; arguments: string }
  'tool/result': { message: Message; meta?: { diffs?: Diff[] }; by?: string }
  'tool/trace': { callId: string; steps: TraceStep[] }
  'command/run': { commandId: string; name: string; args?: string }
  'command/done': { commandId: string; kind: string; text?: string }
  'llm/retry': { retry: number; delayMs: number; failure: { message: string } }
  'plugin/change': { kind: string; id: string; error?: string }
  'approval/asked': { id: string; toolName: string; reason?: string }
  'approval/decided': { id: string; outcome: string }
  'agent/inbox/spliced': { inserted?: Message[]; by?: string }
}

/** The events that the page knows. A log holds others too, which it shows as plain data. */
export type SessionEvent = {
  [T in keyof EventData]: { type: T; seq: number; time: number; data: EventData[T]; surfaceOp?: string | object }
}[keyof EventData]

export interface Page {
  from: number
  next: number
  events: SessionEvent[]
}

export interface Command {
  name: string
  description: string
  input?: { hint: string }
}

export interface SessionState {
  header?: { id: string; cwd?: string; parentSession?: string; origin?: string }
  title: string
  running: boolean
  archived?: boolean
  model: Selection
  mode?: string
  presets?: Record<string, { sandbox: string }>
  commands?: Command[]
  queued?: Message[]
  steering?: Message[]
  usage?: Usage & { requests: number }
  context?: { tokens: number; window?: number }
}

export interface Summary {
  id: string
  title: string
  cwd: string
  updatedAt: number
  running: boolean
  archived?: boolean
  problem?: string
}

export interface Workspace {
  id?: string
  path: string
  title: string
  current?: boolean
}

export interface Question {
  id: string
  question: string
  header?: string
  detail?: string
  options?: { label: string; description?: string }[]
  multiSelect?: boolean
}

export interface Ask {
  id: string
  sessions: string[]
  tool?: string
  arguments?: string
  reason?: string
  questions?: Question[]
}

export interface Catalog {
  id: string
  name: string
  models: { id: string; name: string }[]
  problem?: string
}

export interface Provider {
  id: string
  displayName: string
  api: string
  baseURL: string
  models?: { id: string }[]
  apiKeyEnv?: string
  hasKey: boolean
  keySource?: string
  keyOnly?: boolean
  preset: boolean
  configured: boolean
  problem?: string
}

export interface Row {
  id: string
  name: string
  state: string
  builtin?: boolean
  layer: string
  cause?: string
  missing?: string[]
  tookNs: number
  provides?: string[]
  registered?: string[]
}

export interface Report {
  rows: Row[]
  problems?: { text: string }[]
}

export interface NamedAgent extends Partial<Selection> {
  id: string
  name: string
  displayName?: string
  description?: string
  mode?: string
  tools?: string[]
  skills?: string[]
  instructions?: string
  problem?: string
}

export interface Skill {
  name: string
  description: string
  whenToUse?: string
  content?: string
  path?: string
  source?: string
  scope?: string
  cwd?: string
  sessions?: string[]
  invocation?: { userInvocable: boolean }
  status?: string
  cause?: string
}
