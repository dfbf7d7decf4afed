package node_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/dop251/goja"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node"
	"dsh.local/runtime/js/node/nodetest"
)

func TestAgainstNode(t *testing.T) { nodetest.Compare(t) }

// logbook keeps each entry as "LEVEL message".
type logbook struct {
	slog.Handler
	mu      sync.Mutex
	entries []string
}

func (*logbook) Enabled(context.Context, slog.Level) bool { return true }

func (l *logbook) Handle(_ context.Context, record slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, record.Level.String()+" "+record.Message)
	return nil
}

func (l *logbook) read() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries
}

func run(t testing.TB, h *nodetest.Host, script string) string {
	t.Helper()
	printed, err := h.Run(script)
	require.NoError(t, err)
	return strings.TrimSpace(printed)
}

// neighbour returns another plugin in the same engine.
func neighbour(h *nodetest.Host) *nodetest.Host {
	return &nodetest.Host{Engine: h.Engine, Realm: h.Engine.NewRealm(engine.RealmOptions{Script: "script.js", Log: h.Realm.Log()})}
}

func TestEveryModuleAndGlobalLoadsFirst(t *testing.T) {
	options := nodetest.Options(t)
	for _, name := range node.Builtins() {
		assert.Equal(t, "true", run(t, nodetest.New(t, options), `print(Reflect.ownKeys(require("node:`+name+`")).length > 0)`), name)
	}
	assert.Equal(t, "[]", run(t, nodetest.New(t, options),
		`print(Object.getOwnPropertyNames(globalThis).filter(name => name !== "undefined" && globalThis[name] === undefined))`))
}

func TestEverydayGlobalsLeaveLargeModulesUnloaded(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	for _, name := range []string{"node:util", "node:stream", "node:stream/web", "node:events", "internal/intl"} {
		h.Engine.Define(engine.Module{Source: `throw new Error("loaded ` + name + `")`}, name)
	}
	run(t, h, `
		await new Promise(resolve => setTimeout(resolve, 1).unref());
		const controller = new AbortController();
		AbortSignal.any([controller.signal, AbortSignal.timeout(1)]).addEventListener("abort", () => console.log("aborted"));
		controller.abort();
		require("node:path").join(require("node:os").homedir(), process.cwd(), Buffer.from("a").toString("hex"), new URL("http://a").host);
		"a".localeCompare("b");`)
}

func TestOutputGoesToTheLog(t *testing.T) {
	log := &logbook{}
	run(t, nodetest.NewLogged(t, nodetest.Options(t), slog.New(log)), `
		console.debug("a", "b");
		console.log("%d%%", 5, { n: [1] });
		console.warn("careful");
		[1].forEach(n => (0, console.error)(n));
		process.stdout.write("in "); process.stdout.write(Buffer.from("pieces\n"));
		await new Promise(resolve => process.stderr.write("no line end", resolve));`)
	assert.Equal(t, []string{"DEBUG a b", "INFO 5% { n: [ 1 ] }", "WARN careful", "ERROR 1", "INFO in pieces", "INFO no line end"}, log.read())
}

func TestUnloadingEndsTimersAndListeners(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	run(t, h, `
		globalThis.heard = [];
		globalThis.target = new EventTarget();
		globalThis.ticks = 0;
		setInterval(() => ticks++, 1);
		(function again() { ticks++; setImmediate(again); })();
		target.addEventListener("ping", () => heard.push("ping"));
		process.on("ping", () => heard.push("process ping")).on("exit", code => heard.push("exit " + code));`)
	require.NoError(t, h.Realm.Exit(t.Context()))

	assert.Equal(t, `0 ["exit 0"]`, run(t, neighbour(h), `
		const before = ticks;
		target.dispatchEvent(new Event("ping"));
		process.emit("ping");
		await new Promise(resolve => setTimeout(resolve, 10));
		print(ticks - before, heard);`))
}

func TestAPluginFailsAlone(t *testing.T) {
	for script, cause := range map[string]string{
		`try { process.exit(3) } catch {}`:                                    "called process.exit(3)",
		`process.kill(process.pid)`:                                           "would end the host",
		`setTimeout(() => { throw new Error("late") })`:                       "uncaught exception: late",
		`process.nextTick(() => { throw new Error("tick") })`:                 "uncaught exception: tick",
		`queueMicrotask(() => { throw new Error("job") })`:                    "job",
		`setImmediate(() => new (require("node:events"))().emit("error", 1))`: "Unhandled error. (1)",
	} {
		t.Run(script, func(t *testing.T) {
			h := nodetest.New(t, nodetest.Options(t))
			_, err := h.Run(script + "; await new Promise(() => {})")
			require.ErrorContains(t, err, cause)
			assert.Equal(t, "1", run(t, neighbour(h), `print(await require("node:timers/promises").setTimeout(1, 1))`))
		})
	}
}

func TestAListenerThatThrowsFailsItsOwnPlugin(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	run(t, h, `globalThis.controller = new AbortController(); controller.signal.onabort = () => { throw new Error("mine") }`)
	assert.Equal(t, "true", run(t, neighbour(h), `controller.abort(); print(controller.signal.aborted)`))
	assert.ErrorContains(t, context.Cause(h.Realm.Context()), "mine")
}

func TestTheCollectorTakesWhatIsHeldWeakly(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	require.NoError(t, h.Engine.VM.Set("gc", runtime.GC))
	assert.Equal(t, "finalized true\nheard", run(t, h, `
		const source = new AbortController();
		let finalized, silent;
		const registry = new FinalizationRegistry(held => finalized = held);
		(() => {
			silent = new WeakRef(AbortSignal.any([source.signal]));
			registry.register(silent.deref(), "finalized");
			AbortSignal.any([source.signal]).addEventListener("abort", () => print("heard"));
		})();
		while (!finalized) await new Promise(resolve => setTimeout(() => resolve(gc())));
		print(finalized, silent.deref() === undefined);
		source.abort();`))
}

func TestTheProcessIsWhatTheOptionsSay(t *testing.T) {
	options := nodetest.Options(t)
	program := filepath.Join(options.Cwd, "node")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	options.Env = map[string]string{"PATH": options.Cwd, "LANG": "zh_CN.UTF-8"}
	options.Require = func(dir, specifier string) goja.Value { return goja.New().ToValue(filepath.Join(dir, specifier)) }
	assert.Equal(t, "node", run(t, nodetest.New(t, options), `print(process.execPath)`))

	require.NoError(t, os.WriteFile(program, nil, 0o755))
	assert.Equal(t, []string{program, options.Cwd, "LANG,PATH", "zh-CN", filepath.Join(options.Cwd, "lib", "x")},
		strings.Split(run(t, nodetest.New(t, options), `
			const load = require("node:module").createRequire(require("node:path").resolve("lib/main.js"));
			for (const line of [process.execPath, process.cwd(), Object.keys(process.env).join(), navigator.language, load("x")]) print(line);`), "\n"))
}

func TestWhatIsMissingThrowsByName(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	for call, name := range map[string]string{
		`process.chdir("..")`:                                          "process.chdir",
		`require("node:vm").runInNewContext("1")`:                      "vm.runInNewContext",
		`require("node:async_hooks").createHook({})`:                   "async_hooks.createHook",
		`new Intl.NumberFormat("en", { notation: "scientific" })`:      `Intl.NumberFormat with notation "scientific"`,
		`Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`: "Atomics.wait without a timeout",
	} {
		assert.Equal(t, "ERR_NOT_SUPPORTED "+name+" is not supported by dsh", run(t, h, `try { `+call+` } catch (error) { print(error.code, error.message) }`))
	}
}

func TestIntlSaysWhoseDataItUses(t *testing.T) {
	assert.Equal(t, `["en-US","en-GB","zh","zh-Hans-CN","de","ja-JP"]
["en-US","zh-Hans-CN","ja-JP"]
["fr-CA"] en-US
02/01/1970`, run(t, nodetest.New(t, nodetest.Options(t)), `
		const asked = ["fr", "en-AU", "zh-TW", "zh-Hans-CN", "de-CH", "ja-JP"];
		print(asked.map(tag => new Intl.DateTimeFormat(tag).resolvedOptions().locale));
		print(Intl.NumberFormat.supportedLocalesOf(["en-US", ...asked]));
		print(Intl.Collator.supportedLocalesOf(["xx", "fr-CA"]), new Intl.PluralRules("xx").resolvedOptions().locale);
		print(new Date(86400e3).toLocaleDateString("en-AU", { timeZone: "UTC" }));`))
}

func TestOnlyATimerThatCanBeClearedCountsAsLeftOpen(t *testing.T) {
	h := nodetest.New(t, nodetest.Options(t))
	run(t, h, `AbortSignal.timeout(60_000); setTimeout(() => {}, 60_000)`)
	assert.Equal(t, []string{"a timer"}, h.Realm.Opened())
}
