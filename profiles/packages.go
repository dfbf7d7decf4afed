package profiles

import (
	"dsh.local/plugins/agent"
	"dsh.local/plugins/approval"
	"dsh.local/plugins/attachments"
	"dsh.local/plugins/commands"
	"dsh.local/plugins/credentials"
	"dsh.local/plugins/files"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/mcp"
	"dsh.local/plugins/presets"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/session"
	"dsh.local/plugins/session/title"
	"dsh.local/plugins/settings"
	"dsh.local/plugins/skills"
	"dsh.local/plugins/skills/filesystem"
	"dsh.local/plugins/storage"
	"dsh.local/plugins/subagents"
	"dsh.local/plugins/tools"
	"dsh.local/plugins/webaccess"
	"dsh.local/plugins/webserver"
	"dsh.local/plugins/webserver/connection"
	"dsh.local/plugins/webserver/typert"
	"dsh.local/plugins/workspace"
	"dsh.local/runtime/home"
	"dsh.local/runtime/js/hostpkg"
	"dsh.local/runtime/js/kit"
	"dsh.local/runtime/loader"
)

// Packages returns the JS packages that the built-in plugins supply.
func Packages(launch *home.Launch) []hostpkg.Package {
	return append(append(launch.Packages(), kit.Packages()...),
		agent.Package,
		approval.Package,
		attachments.Package,
		commands.Package,
		connection.Package,
		credentials.Package,
		files.Package,
		llm.Package,
		mcp.Package,
		loader.Package,
		presets.Package,
		session.ProjectionPackage,
		prompt.Package,
		sandbox.Package(launch),
		session.Package(),
		settings.Package,
		skills.Package,
		filesystem.Package(launch),
		subagents.Package,
		storage.HubPackage, storage.JSONPackage, storage.DomainPackage,
		title.Package,
		tools.Package,
		webaccess.Package,
		typert.ProtocolPackage, typert.RegistryPackage, typert.GatewayPackage, typert.RemotesPackage,
		webserver.Package,
		workspace.Package,
	)
}
