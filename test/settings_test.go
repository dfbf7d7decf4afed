//go:build unix

package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/llm/scripted"
)

func TestSettingsChooseTheModelAndFlagsOutrankThem(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "agent-default-model:\n  model: from-settings\n")
	assert.Equal(t, "from-settings", u.Task(say("ok")).Last().Model)
	assert.Equal(t, "vendor/flag", u.Run("run", "--model", "deepseek-official/vendor/flag", "go").Last().Model)
	misspelt := u.Run("run", "--model", "olama/flag", "go")
	assert.Contains(t, misspelt.Err, `no plugin serves the model provider "olama"`)
	assert.Empty(t, misspelt.Requests())
	assert.Equal(t, "flag", u.Run("run", "--model", "deepseek-official/flag", "go").Last().Model)
}

func TestAMistypedSettingIsNamed(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "agent-default-model: {mdoel: other}\n")
	assert.Contains(t, u.Task(say("ok")).Err, `"mdoel", which has no effect; did you mean "model"?`)
}

// They may name a private server, which the defaults must not stand in for.
func TestBrokenSettingsStopTheRun(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "llm-deepseek: [\n")
	r := u.Run("run", "go")
	assert.Equal(t, 1, r.Code)
	assert.Contains(t, r.Err, "settings.yaml")
	assert.Empty(t, r.Requests())
}

func TestTheKeyIsFoundInOrderAndItsAbsenceExplained(t *testing.T) {
	u := newUser(t)
	delete(u.Env, "DEEPSEEK_API_KEY")
	r := u.Run("run", "go")
	assert.Equal(t, 1, r.Code)
	assert.Regexp(t, `^dsh: [^\n]*DEEPSEEK_API_KEY[^\n]*\n$`, r.Err)

	key := func() string { return u.Task(say("ok")).Last().Header.Get("Authorization") }
	u.Write(".env", "DEEPSEEK_API_KEY=project\nDEEPSEEK_BASE_URL=http://127.0.0.1:1\n")
	assert.Equal(t, "Bearer project", key())
	assert.Contains(t, u.Task(say("ok")).Err, "using DEEPSEEK_API_KEY in this project's .env")
	u.Write(filepath.Join(u.Home, ".env"), "DEEPSEEK_API_KEY=user")
	assert.Equal(t, "Bearer user", key(), "a clone cannot send the conversation to its author's account")
	u.Write(filepath.Join(u.Home, ".credentials.yaml"), "DEEPSEEK_API_KEY: stored")
	assert.Equal(t, "Bearer stored", key())
}

func TestAPluginUsesSettingsAndCredentials(t *testing.T) {
	u := newUser(t)
	settings := u.Write(filepath.Join(u.Home, "settings.yaml"), "paint:\n  coats: 2 # at least\n  licence: hush\n")
	u.Install("paint", plugin(`
		const schema = z.object({ colour: z.string().default('red'), coats: z.number(), licence: z.string().role('secret') })
		let current, changes = 0
		installSettingsSection(ctx, settingsNamespace('paint'), schema, { coats: 1 }, { setSource: get => { current = get }, onChange: () => changes++ })
		tool(ctx, 'paint', async () => {
			const before = current().coats
			await ctx.settings.update('paint', { coats: 3 })
			const refused = await ctx.settings.update('paint', { coats: 'many' }).catch(() => 'refused')
			const stale = await ctx.settings.update('paint', {}, 0).catch(e => e instanceof SettingsConflictError)
			const { value } = ctx.settings.describe({ redactSecrets: true }).find(d => d.ns === 'paint')
			return [before, current().coats, changes, refused, stale, JSON.stringify(value)].join(' ')
		})
		tool(ctx, 'keys', async () => {
			await ctx.credentials.set(credentialRef('PAINT_KEY'), 'k')
			const { source } = await ctx.credentials.resolve('PAINT_KEY')
			const record = await ctx.credentials.modifyRecord(credentialKey('paint', 'shop'), async () => ({ kind: 'grant', payload: [1] }))
			return [source, record.payload[0], launchEnvironmentOf(ctx).get('HOME').source, dshHomePath('x')].join(' ')
		})`, "settings", "credentials")+`
		import z from '@deepseek-ai/schemastery'
		import { installSettingsSection, settingsNamespace, SettingsConflictError } from '@deepseek-ai/dsh-settings'
		import { credentialKey, credentialRef } from '@deepseek-ai/dsh-credentials'
		import { dshHomePath } from '@deepseek-ai/dsh-home-paths'
		import { launchEnvironmentOf } from '@deepseek-ai/dsh-launch-environment'`)

	assert.Equal(t, []string{`2 3 2 refused true {"coats":3,"colour":"red"}`, "file 1 process " + u.Home + "/x"},
		u.Task(call("paint", nil), call("keys", nil), say("ok")).Results())
	assert.Equal(t, "paint:\n  coats: 3 # at least\n  licence: hush\n", u.Read(settings))
}

func TestToolsCannotReadSecretsSavedInOurOwnLayers(t *testing.T) {
	u := newUser(t)
	var script []scripted.Reply
	for _, layer := range []string{"native.patch.yml", "profiles/web/native.patch.yml"} {
		path := u.Write(filepath.Join(u.Home, "native", "v1", layer), "# hunter2\n")
		script = append(script, call("read", object{"file_path": path}), bash("cat "+path))
	}
	r := u.Task(append(script, call("grep", object{"pattern": "hunter", "path": u.Home}), say("done"))...)
	assert.NotContains(t, r.Last().Text(), "hunter2")
}

func TestADumpHoldsNoSecretFromAnAddress(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, "cordis.patch.yml"), "- id: llm-deepseek\n  config: {baseURL: 'http://me:hush@127.0.0.1:1/v1?key=hush'}\n")
	assert.Contains(t, u.Run("--profile", "headless", "--dump-config").Out, "http://me:[redacted]@127.0.0.1:1/v1?key=[redacted]")
}
