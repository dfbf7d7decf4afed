// The forms that a plugin can take, and how each is started.
const kernel = require('cordis/kernel')
const symbols = require('cordis/symbols')
const { Context, derive } = require('cordis/context')
const { assertLive, collect, own } = require('cordis/effect')
const { ValidationError } = require('cordis/errors')
const { notify } = require('cordis/reflect')

const runtimes = new Map() // callback to the record of its running fibers

const callbackOf = plugin => typeof plugin === 'function' ? plugin : plugin?.apply

/** An ordinary function counts as a class, as it does in Cordis. */
function isConstructor(callback) {
  return Boolean(callback.prototype) && callback[Symbol.toStringTag] === undefined
}

/** Returns an inject list of either form as a map from service to intercept config. */
function resolveInject(inject, into = {}) {
  if (Array.isArray(inject)) for (const name of inject) into[name] = null
  else if (inject) for (const name of Object.keys(inject)) into[name] = inject[name] ?? null
  return into
}

/** Keeps out of the log each part of value that its schemastery schema calls a secret. */
function conceal(schema, value, seen = new Map()) {
  if (!schema || !value || seen.get(schema)?.has(value)) return // a lazy schema may lead back to itself
  seen.set(schema, (seen.get(schema) ?? new Set()).add(value))
  if (typeof value === 'string' && schema.meta?.role === 'secret') kernel.conceal(value)
  if (schema.type === 'union' || schema.type === 'intersect') schema.list?.forEach(branch => conceal(branch, value, seen))
  else if (schema.type === 'transform' || schema.type === 'lazy') conceal(schema.inner, value, seen)
  else if (typeof value === 'object' && (schema.dict || schema.list || schema.inner)) {
    for (const key of Object.keys(value)) {
      const member = (schema.dict ?? schema.list)?.[key] ?? schema.inner
      if (member) conceal(member, value[key], seen) // what the schema leaves alone may be a getter that throws
    }
  }
}

function resolveConfig(runtime, raw) {
  if (!runtime?.Config) return raw
  let result
  try {
    result = runtime.Config['~standard']?.validate(raw)
  } finally {
    conceal(runtime.Config, raw) // validating builds the lazy schemas, and may throw with a secret in the message
  }
  if (!result) throw new TypeError('Config is not a schema')
  if ('then' in result) throw new TypeError('Config must validate synchronously')
  if (result.issues) throw new ValidationError(result.issues)
  conceal(runtime.Config, result.value) // with its defaults
  return result.value
}

function invoke(runtime, ctx, config) {
  const { callback } = runtime
  if (!isConstructor(callback)) return runtime.callback(ctx, config)
  const instance = new callback(ctx, config)
  // The bundler turns an async generator into an ordinary function.
  if (typeof instance.next === 'function' && Symbol.asyncIterator in instance) return instance
  for (const hook of instance[symbols.initHooks] ?? []) hook()
  return instance[symbols.init]?.()
}

/** Returns the Definition that Go mounts. Its runs inherit from the ctx parent. */
function describe(plugin, parent) {
  const callback = callbackOf(plugin)
  if (typeof callback !== 'function') {
    throw new TypeError('not a plugin: expected a function, a class, or an object or module with an apply function')
  }
  const name = plugin.name === 'apply' ? '' : plugin.name
  const inject = resolveInject(plugin.inject)
  const record = { name, callback, Config: plugin.Config, fibers: new Set() }

  function start(goContext, fiber, raw) {
    const pending = new Set()
    let ctx = Object.defineProperties(derive(parent, goContext), { _pending: { value: pending }, [symbols.shadow]: {} })
    for (const [service, config] of Object.entries(inject)) {
      if (config !== null && config !== true) ctx = ctx.intercept(service, config)
    }
    const runtime = runtimes.get(callback) ?? record
    runtimes.set(callback, runtime)
    runtime.fibers.add(fiber)
    Object.assign(fiber, { runtime, inject })

    return {
      ctx,
      async body() {
        fiber.config = resolveConfig(runtime, raw)
        await collect(invoke(runtime, ctx, fiber.config), dispose => own(ctx, 'disposer', dispose), () => !kernel.live(ctx))
        notify()
      },
      finish() {
        runtime.fibers.delete(fiber)
        if (!runtime.fibers.size) runtimes.delete(callback)
        return pending.size ? Promise.all(pending) : undefined
      },
    }
  }

  const schema = plugin.Config
  const configKeys = schema?.type === 'object' ? Object.keys(schema.dict ?? schema.shape ?? {}) : undefined
  const jsonSchema = () => schema ? require('cordis/jsonschema').describe(schema) : ''
  return { name: typeof name === 'string' ? name : '', inject: Object.keys(inject), configKeys, schema: jsonSchema, start }
}

function describeModule(namespace, baseUrl) {
  let plugin = namespace.default ?? namespace
  if (plugin.__esModule) plugin = plugin.default ?? plugin
  return describe(plugin, Object.create(Context.prototype, { baseUrl: { value: baseUrl, writable: true } }))
}

/** Returns the fiber, in a view that can be awaited. */
function mount(ctx, plugin, config) {
  const definition = describe(plugin, ctx)
  assertLive(ctx)
  definition.name ||= ctx.fiber.name
  const fiber = Object.defineProperty(kernel.mount(ctx, definition, config), '_child', { value: true })
  // oxlint-disable-next-line no-thenable -- Cordis's handle is awaited
  return Object.create(fiber, { then: { value: (resolve, reject) => fiber.await().then(resolve, reject) } })
}

/** ctx.registry, which lists the JS plugins that are running. */
function registryOf(ctx) {
  return {
    get size() { return runtimes.size },
    get: plugin => runtimes.get(callbackOf(plugin)),
    has: plugin => runtimes.has(callbackOf(plugin)),
    keys: () => runtimes.keys(),
    values: () => runtimes.values(),
    entries: () => runtimes.entries(),
    forEach: visit => runtimes.forEach(visit),
    plugin: ctx.plugin.bind(ctx),
    inject: ctx.inject.bind(ctx),
    delete(plugin) {
      const runtime = runtimes.get(callbackOf(plugin))
      for (const fiber of runtime?.fibers ?? []) fiber.dispose()
      return runtime
    },
  }
}

module.exports = { describeModule, isConstructor, mount, registryOf, resolveConfig, resolveInject }
