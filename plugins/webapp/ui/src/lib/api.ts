import { useEffect, useState } from 'react'

// The server hands the token over in the fragment. It is kept in the origin's storage, which
// unlike a cookie is closed to the other ports of this host.
const [, handed] = /^#token=(\w+)$/.exec(location.hash) ?? []
if (handed) {
  localStorage.setItem('token', handed)
  history.replaceState(null, '', location.pathname)
}

/** Calls the API, and returns a response that is no failure. */
export async function call(method: string, path: string, body?: unknown, signal?: AbortSignal) {
  const headers = { 'Authorization': `Bearer ${localStorage.getItem('token')}`, 'Content-Type': 'application/json' }
  const response = await fetch(`api/v1${path}`, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error('dsh cannot be reached. Is it still running?')
  })
  if (response.ok) return response
  const isJSON = response.headers.get('Content-Type') === 'application/json'
  throw new Error(isJSON ? (await response.json()).error : await response.text())
}

export const request = async <T = unknown>(...args: Parameters<typeof call>): Promise<T> => (await call(...args)).json()

/** Has the browser save an answer as a file. */
export async function download(path: string, name: string) {
  const href = URL.createObjectURL(await (await call('GET', path)).blob())
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/** Builds a path, and escapes each value that goes into it. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]) => String.raw(parts, ...values.map(encodeURIComponent))

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error))

const topics = ['sessions', 'asks', 'plugins', 'agents', 'skills', 'models', 'commands'] as const
export type Topic = (typeof topics)[number]
const changes = new EventTarget()

/** Makes each resource of these topics load again. */
export function invalidate(changed: readonly Topic[] = topics) {
  for (const topic of changed) changes.dispatchEvent(new Event(topic))
}

interface Loaded<T> {
  path?: string
  data?: T
  error?: string
}

/**
 * Loads path, and again whenever the topic changes. Old data stays until new arrives; if keep is
 * set, also that of another path.
 */
export function useResource<T>(path: string | undefined, topic?: Topic, { keep = false, everyMs = 0 } = {}): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({})
  useEffect(() => {
    if (!path) return
    const left = new AbortController()
    let asked = 0

    // One request at a time: the changes that come meanwhile make one more.
    async function load() {
      if (++asked > 1) return
      for (let served = 0; served < asked && !left.signal.aborted; ) {
        served = asked
        await request<T>('GET', path!, undefined, left.signal).then(
          data => left.signal.aborted || setLoaded({ path, data }),
          error => left.signal.aborted || setLoaded(old => ({ path, data: old.path === path ? old.data : undefined, error: messageOf(error) })),
        )
      }
      asked = 0
    }

    if (topic) changes.addEventListener(topic, load, { signal: left.signal })
    const timer = everyMs ? setInterval(load, everyMs) : undefined
    void load()
    return () => {
      left.abort()
      clearInterval(timer)
    }
  }, [path, topic, everyMs])
  return keep || loaded.path === path ? loaded : {}
}

/** Runs actions, and remembers whether one is under way and how the last failed. */
export function useAction() {
  const [busy, setBusy] = useState(false)
  const [error, setError] = useState<string>()
  async function run(action: () => Promise<unknown>) {
    setBusy(true)
    setError(undefined)
    try {
      await action()
    } catch (cause) {
      setError(messageOf(cause))
    } finally {
      setBusy(false)
    }
  }
  return { busy, error, run }
}
