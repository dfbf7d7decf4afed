// Stats and Dirent.

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFBLK, S_IFCHR, S_IFIFO, S_IFSOCK } = require('internal/fs/native').constants()

const kinds = {
  isFile: S_IFREG, isDirectory: S_IFDIR, isSymbolicLink: S_IFLNK, isBlockDevice: S_IFBLK,
  isCharacterDevice: S_IFCHR, isFIFO: S_IFIFO, isSocket: S_IFSOCK,
}

/** @param {Function} Class @param {(self: any) => number} modeOf */
function addKindTests(Class, modeOf) {
  for (const [name, kind] of Object.entries(kinds)) {
    Class.prototype[name] = function () { return (modeOf(this) & S_IFMT) === kind }
  }
}

const times = ['atime', 'mtime', 'ctime', 'birthtime']

class Stats {
  /** @param {number[]} raw as rawStats lays it out @param {boolean} [bigint] */
  constructor(raw, bigint) {
    if (bigint) raw = raw.map(BigInt)
    const thousand = bigint ? 1000n : 1e3, million = thousand * thousand
    this.dev = raw[0]
    this.mode = raw[1]
    this.nlink = raw[2]
    this.uid = raw[3]
    this.gid = raw[4]
    this.rdev = raw[5]
    this.blksize = raw[6]
    this.ino = raw[7]
    this.size = raw[8]
    this.blocks = raw[9]
    this.atimeMs = raw[10] * thousand + raw[11] / million
    this.mtimeMs = raw[12] * thousand + raw[13] / million
    this.ctimeMs = raw[14] * thousand + raw[15] / million
    this.birthtimeMs = raw[16] * thousand + raw[17] / million
    if (bigint) times.forEach((name, i) => { this[`${name}Ns`] = raw[10 + 2 * i] * thousand * million + raw[11 + 2 * i] })
  }
}
addKindTests(Stats, stats => Number(stats.mode))

for (const name of times) {
  const keep = (stats, value) => Object.defineProperty(stats, name, { value, enumerable: true, writable: true, configurable: true })[name]
  Object.defineProperty(Stats.prototype, name, {
    enumerable: true,
    get() { return keep(this, new Date(Math.round(Number(this[name + 'Ms'])))) },
    set(value) { keep(this, value) },
  })
}

const kKind = Symbol('type')

class Dirent {
  constructor(name, kind, parentPath) {
    this.name = name
    this.parentPath = parentPath
    this[kKind] = kind
  }

  /** What Node 22 and earlier call parentPath. */
  get path() { return this.parentPath }
}
addKindTests(Dirent, entry => entry[kKind])

module.exports = { Stats, Dirent }
