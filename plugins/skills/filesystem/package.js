// The host's provider of skill files, for plugins that bring a folder of their own.

class FileSystemSkillProvider {
  #provider

  constructor(_ctx, control, config = {}) {
    this.#provider = native(control, config)
    this.name = this.#provider.name
    this.volatile = true
  }

  async list(options) {
    return (await this.#provider.list(options)).candidates ?? []
  }

  get(candidate, options) {
    return this.#provider.get(candidate, options)
  }

  /** Watching ends with the plugin, so there is nothing to wait for. */
  async dispose() {}

  /** Every list looks at the disk, so there is nothing to note. */
  observeHostMutation() {}
}

Object.assign(exports, {
  name: 'skill-filesystem',
  inject: ['skills'],
  FileSystemSkillProvider,
  apply(ctx, config) {
    ctx.skills.registerProvider(control => new FileSystemSkillProvider(ctx, control, config))
  },
})
