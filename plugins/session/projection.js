const { track } = require('cordis/trace')

/**
 * Before 0.1.1, a definition had schema and view in place of wire.
 * @typedef {{key: string, stateVersion: number, init(): unknown, apply(state: unknown, event: object): unknown,
 *   stateSchema?: object, wire?: {view(state: unknown): unknown, viewSchema?: object}}} Definition
 */

const builtIn = (key, apply) => ({ key, apply, stateVersion: 1, init: () => null, wire: { view: state => state } })
const BUILT_IN = [
  builtIn('title', (title, { type, data }) => type === 'session/title' ? data.title : title),
  builtIn('todos', (todos, { type, data }) => type === 'todo/write' ? data.todos : type === 'turn/start' ? null : todos),
]

/** One definition, and how far it has read each session. It catches up when asked. */
class Fold {
  cells = new WeakMap()

  /** @param {Definition} definition */
  constructor(definition) {
    this.definition = definition
    this.wire = definition.wire ?? (definition.view && { view: state => definition.view(state), viewSchema: definition.schema })
  }

  run(state, events) { return events.reduce((before, event) => this.definition.apply(before, event), state) }

  /** Returns the state after the events before end, and the number of the last that changed it. */
  advance(session, end = session.seq) {
    const cell = this.cells.get(session) ?? { state: this.definition.init(), next: 0, changed: -1 }
    this.cells.set(session, cell)
    for (const event of cell.next < end ? session.snapshotEvents(cell.next, end) : []) {
      const state = this.definition.apply(cell.state, event)
      if (!Object.is(state, cell.state)) Object.assign(cell, { state, changed: event.seq })
      cell.next = event.seq + 1
    }
    return cell
  }

  view(state) {
    const value = this.wire.view(state)
    return this.wire.viewSchema ? this.wire.viewSchema.parse(value) : value
  }
}

function createService(root) {
  const registered = new Set(BUILT_IN.map(definition => new Fold(definition)))

  /** Several plugins may register one key; the latest is used. */
  const folds = () => new Map([...registered].map(fold => [fold.definition.key, fold]))
  const each = (make, keep = () => true) => Object.fromEntries([...folds()].filter(([key, fold]) => keep(fold, key)).map(([key, fold]) => [key, make(fold, key)]))
  const fits = (fold, row) => row?.ver === fold.definition.stateVersion

  function viewCheckpoint(rows) {
    return each((fold, key) => fold.view(rows[key].val), (fold, key) => fold.wire && fits(fold, rows[key]))
  }

  return track({
    ctx: root,
    viewCheckpoint,

    /** @param {Definition} definition */
    register(definition) {
      const { key, stateVersion } = definition, fold = new Fold(definition), other = folds().get(key)?.definition
      if (other && !BUILT_IN.includes(other) && other.stateVersion !== stateVersion) {
        throw new Error(`the projection "${key}" is registered with stateVersion ${other.stateVersion}, not ${stateVersion}`)
      }
      return this.ctx.effect(() => (registered.add(fold), () => registered.delete(fold)), `projection ${key}`)
    },

    onChanged(listener) {
      return this.ctx.on('session/event', (session, { seq }) => {
        for (const [key, fold] of folds()) {
          const cell = fold.wire && fold.advance(session, seq + 1)
          if (cell?.changed >= seq) listener(session, key, fold.view(cell.state), seq)
        }
      }, { global: true })
    },

    stateOf: (session, key) => folds().get(key)?.advance(session).state,
    snapshot: session => ({ asOfSeq: session.seq - 1, values: each(fold => fold.view(fold.advance(session).state), fold => fold.wire) }),
    checkpoint: session => each(fold => ({ ver: fold.definition.stateVersion, seq: session.seq - 1, val: structuredClone(fold.advance(session).state) })),

    /** Folds events, which start at the number base, onto a checkpoint. */
    restore(rows, events, base) {
      const end = events.at(-1)?.seq ?? base - 1
      const checkpoint = each((fold, key) => {
        const row = rows[key], usable = fits(fold, row) && row.seq >= base - 1 && row.seq <= end
        if (!usable && base > 0) throw new Error(`the projection "${key}" needs the events from 0`)
        const val = usable ? fold.run(row.val, events.filter(({ seq }) => seq > row.seq)) : fold.run(fold.definition.init(), events)
        return { ver: fold.definition.stateVersion, seq: end, val }
      })
      return { snapshot: { asOfSeq: end, values: viewCheckpoint(checkpoint) }, checkpoint }
    },
  })
}

/** What it remembers lasts for this run. The log is the only record. */
function createCache(ctx) {
  const projections = ctx.get('sessionProjections'), sessions = ctx.get('sessions'), known = new Map()
  const keyOf = header => `${header.createdAt} ${header.id}`
  return {
    cachedSnapshot(header) {
      const open = sessions.get(header.id)
      return open ? projections.snapshot(open) : known.get(keyOf(header))
    },

    async coldSnapshot(id, signal) {
      const { meta, events } = await ctx.get('sessionPersistence').readFrom(id, 0, signal)
      const { snapshot } = projections.restore({}, [...events], 0)
      known.set(keyOf(meta), snapshot)
      return snapshot
    },

    async write(session) {
      known.set(keyOf(session.header), projections.snapshot(session))
      await sessions.flush(session)
    },
  }
}

module.exports = { createService, createCache }
