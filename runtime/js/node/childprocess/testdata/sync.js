const { spawnSync, execSync, execFileSync } = require('node:child_process'), fs = require('node:fs')
const brief = ({ status, signal, stdout, stderr, error }) => [status, signal, stdout, stderr, error]
const why = fn => { try { fn() } catch ({ message, code, status, stdout }) { return [message, code, status, stdout] } }
const utf8 = { encoding: 'utf8' }
fs.mkdirSync('bin')
fs.writeFileSync('bin/tool', '#!/bin/sh\necho mine', { mode: 0o755 })
fs.writeFileSync('plain', '')
process.env.ADDED = 'yes'
await check(
  () => brief(spawnSync('sh', ['-c', 'cat; echo err >&2; exit 3'], { input: 'in', ...utf8 })),
  () => brief(spawnSync('sh', ['-c', 'kill -9 $$'])),
  () => spawnSync('no-such-command').error.message,
  () => spawnSync('./plain').error,
  () => spawnSync('true', { cwd: 'none' }).error,
  () => brief(spawnSync('sleep', ['30'], { timeout: 20, ...utf8 })),
  () => spawnSync('yes', { maxBuffer: 10 }).error,
  () => brief(spawnSync('true', { stdio: 'ignore' })),
  () => execSync('echo $ADDED', utf8),
  () => execSync('echo $ADDED-$ONLY', { env: { ONLY: 1 } }).toString(),
  () => execFileSync('tool', { env: { PATH: 'bin' }, ...utf8 }),
  () => execFileSync('./tool', { cwd: 'bin', ...utf8 }),
  () => execFileSync('echo', ['$ADDED', '*;'], utf8),
  () => why(() => execSync('echo out; echo bad >&2; exit 2', { stdio: 'pipe', ...utf8 })),
  () => { const fd = fs.openSync('log', 'w'); spawnSync('echo', ['logged'], { stdio: ['ignore', fd, fd] }); return fs.readFileSync('log', 'utf8') },
  () => { fs.writeFileSync('bare', 'echo $1', { mode: 0o755 }); return process.platform === 'linux' ? execFileSync('./bare', ['by sh'], utf8) : 'by sh\n' },
  () => spawnSync(5),
  () => spawnSync(''),
)
print(new (require('node:child_process').ChildProcess)().exitCode)
