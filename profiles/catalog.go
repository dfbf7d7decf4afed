package profiles

import (
	"runtime"

	"dsh.local/plugins/acp"
	"dsh.local/plugins/agent/loop"
	"dsh.local/plugins/agent/modelchoice"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/attachments"
	"dsh.local/plugins/code"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/compaction"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/evolve"
	"dsh.local/plugins/files"
	"dsh.local/plugins/files/search"
	"dsh.local/plugins/forge"
	"dsh.local/plugins/gates"
	"dsh.local/plugins/goal"
	"dsh.local/plugins/headless"
	"dsh.local/plugins/hooks/claude"
	"dsh.local/plugins/instructions"
	"dsh.local/plugins/jobs"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/deepseek"
	"dsh.local/plugins/llm/providers"
	"dsh.local/plugins/llm/retry"
	"dsh.local/plugins/mcp"
	"dsh.local/plugins/memory"
	"dsh.local/plugins/plan"
	"dsh.local/plugins/presets"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/questions"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/sdk"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/jsonl"
	"dsh.local/plugins/session/query"
	"dsh.local/plugins/session/title"
	"dsh.local/plugins/settings"
	"dsh.local/plugins/shell"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/filesystem"
	"dsh.local/plugins/skills/library"
	"dsh.local/plugins/storage"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/subagents/named"
	subagenttool "dsh.local/plugins/subagents/tool"
	"dsh.local/plugins/subprocess"
	"dsh.local/plugins/todo"
	"dsh.local/plugins/tokens"
	"dsh.local/plugins/tools"
	"dsh.local/plugins/tools/spill"
	"dsh.local/plugins/trace"
	"dsh.local/plugins/tui"
	"dsh.local/plugins/webaccess"
	"dsh.local/plugins/webaccess/fetch"
	websearch "dsh.local/plugins/webaccess/search"
	webtool "dsh.local/plugins/webaccess/tool"
	"dsh.local/plugins/webapp"
	"dsh.local/plugins/webserver"
	"dsh.local/plugins/webserver/connection"
	"dsh.local/plugins/webserver/typert"
	"dsh.local/plugins/workspace"
	"dsh.local/plugins/workspace/picker"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/js"
	"dsh.local/runtime/loader"
)

// ds starts the names of most of upstream's packages. Ours start with "dsh:".
const ds = "@deepseek-ai/dsh-"

// Catalog returns what stands behind each name that is built in.
func Catalog() loader.Catalog {
	catalog := accepted()
	for name, plugin := range plugins() {
		catalog[name] = loader.Builtin{Plugin: plugin}
	}
	catalog["dsh:gates"] = loader.Builtin{Plugin: gates.Plugin, First: true}
	catalog[forge.Package] = loader.Builtin{Plugin: forge.Plugin, Yields: true}
	catalog[evolve.KeptRow] = loader.Builtin{Plugin: evolve.Kept} // nothing to add by itself, so not among Builtins
	return catalog
}

func plugins() map[string]*cordis.Plugin {
	sh := "bash"
	if runtime.GOOS == "windows" {
		sh = "pwsh"
	}
	return map[string]*cordis.Plugin{
		// The host.
		"dsh:trace":                        trace.Plugin,
		"@deepseek-ai/cordis-plugin-timer": js.Timer,
		ds + "settings-file":               settings.Plugin,
		ds + "credentials-local":           credentials.Plugin,

		// Models.
		ds + "llm":                 llm.Plugin,
		ds + "llm-deepseek":        deepseek.Plugin,
		ds + "llm-pi-ai":           providers.Plugin,
		"dsh:command-model":        modelchoice.Command,
		ds + "llm-retry":           retry.Plugin,
		ds + "agent-default-model": modelchoice.Default,

		// Sessions.
		ds + "session":                   session.Plugin,
		ds + "session-persistence-jsonl": jsonl.Plugin,
		ds + "session-title":             title.Plugin,
		"dsh:session-changes":            trace.Changes,

		// The agent.
		ds + "tools":              tools.Plugin,
		"dsh:prompt-service":      prompt.ServicePlugin,
		ds + "system-prompt":      prompt.Plugin,
		ds + "agent":              loop.Plugin,
		ds + "agent-loop":         loop.LimitsPlugin,
		ds + "agent-instructions": instructions.Plugin,
		ds + "commands":           commands.Plugin,
		ds + "tool-todo":          todo.Plugin,

		// Code that the model writes.
		ds + "code-runtime-worker-thread": code.Plugin,
		ds + "tool-cordis":                evolve.Plugin,

		// Long work.
		ds + "user-questions":                questions.Plugin,
		ds + "tool-ask-user":                 questions.Tool,
		ds + "token-meter":                   tokens.Plugin,
		ds + "compaction-basic":              compaction.Plugin,
		ds + "compaction-tool-result-pruner": compaction.Pruner,
		ds + "command-compact":               compaction.Command,
		"dsh:tool-context":                   compaction.Recall,
		ds + "goal":                          goal.Plugin,
		ds + "goal-round-driver":             goal.Driver,
		ds + "command-goal":                  goal.Command,
		ds + "tool-goal":                     goal.Tools,
		ds + "plan-mode":                     plan.Plugin,
		"dsh:memory":                         memory.Plugin,

		// Permissions.
		ds + "user-approval":      approval.Plugin,
		ds + "permission-presets": sandbox.Permission,
		ds + "sandbox-policy":     sandbox.Plugin,

		// Files.
		ds + "fs-sandbox":              files.Plugin,
		ds + "fs-observation-policy":   files.ReadFirst,
		ds + "tool-fs":                 files.Tools,
		ds + "tool-fs-search":          search.Plugin,
		ds + "tool-str-replace-editor": files.Editor,

		// The shell.
		ds + "subprocess-local": subprocess.Plugin,
		ds + sh + "-sandbox":    shell.Plugin,
		ds + "tool-" + sh:       shell.Tool,
		ds + "jobs-local":       jobs.Plugin,
		ds + "tool-jobs":        jobs.Tools,

		// The web.
		ds + "web":                 webaccess.Plugin,
		ds + "web-search-deepseek": websearch.DeepSeek,
		"dsh:web-search-brave":     websearch.Brave,
		"dsh:web-fetch":            fetch.Plugin,
		ds + "web-fetch-http":      fetch.Explicit,
		ds + "tool-web":            webtool.Plugin,

		// Skills.
		ds + "skill":            skills.Plugin,
		ds + "skill-filesystem": filesystem.Plugin,
		ds + "tool-skill":       skills.Tool,
		"dsh:skill-library":     library.Plugin,
		"dsh:template":          presets.Templates,

		// Subagents.
		ds + "subagent":                          subagents.Plugin,
		ds + "subagent-spawn-in-process":         subagents.Spawn,
		ds + "subagent-fork-in-process":          subagents.Fork,
		ds + "tool-subagent":                     subagenttool.Delegate,
		ds + "tool-subagent-control":             subagenttool.Control,
		ds + "tool-subagent-control/list-agents": subagenttool.List,
		ds + "tool-subagent-report":              subagenttool.Report,
		"dsh:named-agents":                       named.Plugin,
		// The web server.
		ds + "web-app/startup":              webserver.StartupPlugin,
		ds + "host-webserver":               webserver.Plugin,
		ds + "web-app":                      webserver.AppPlugin,
		"dsh:web-ui":                        webapp.Plugin,
		ds + "client-connection":            connection.Plugin,
		ds + "typert-registry":              typert.Registry,
		ds + "api-gateway":                  typert.Gateway,
		ds + "api-remotes":                  typert.Remotes,
		ds + "host-directory-picker-auto":   picker.Plugin,
		ds + "host-directory-picker-browse": picker.Plugin,
		ds + "agent-presets":                presets.Plugin,
		ds + "persona":                      presets.Persona,

		// What plugins store.
		ds + "attachment-local":         attachments.Plugin,
		ds + "storage":                  storage.Hub,
		ds + "storage-json":             storage.Plugin,
		ds + "storage-domain":           storage.Domains,
		ds + "workspace":                workspace.Plugin,
		ds + "spill-local":              spill.Plugin,
		ds + "session-query-sqlite":     query.Plugin,
		ds + "session-projection":       session.Projections,
		ds + "session-projection-cache": session.ProjectionCache,

		// Hooks.
		"dsh:forge":              forge.Plugin,
		ds + "hooks-claude-code": claude.Plugin,

		// MCP.
		"dsh:mcp":       mcp.Plugin,
		mcp.PackageName: mcp.Client,

		// Applications.
		ds + "acp":                acp.Plugin,
		ds + "sdk-jsonrpc-server": sdk.Plugin,
		ds + "headless":           headless.Plugin,
		"dsh:terminal":            tui.Plugin,
	}
}
