//go:build unix

package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeysStayOutOfTheLogAndTheDoctorsReport(t *testing.T) {
	u := newUser(t)
	u.Write(filepath.Join(u.Home, ".credentials.yaml"), "SHOP_KEY: stored-0123456789\n")
	u.Install("chatty", plugin(`
		console.log('stored', (await ctx.credentials.resolve('SHOP_KEY')).value)
		throw new Error('refused ' + process.env.DEEPSEEK_API_KEY)`, "credentials"))
	for _, said := range []string{u.Task(say("done")).Err, u.Run("doctor").Out, u.Run("doctor", "--json").Out} {
		assert.Contains(t, said, "stored [redacted]")
		assert.Contains(t, said, "refused [redacted]")
		assert.NotContains(t, said, "0123456789")
	}
}

func TestSecretsOfAConfigOrTheSettingsStayOutOfTheLogAndTheDump(t *testing.T) {
	u := newUser(t)
	u.Install("chatty", `import z from '@deepseek-ai/schemastery'
		export const inject = ['settings'], Config = z.object({ doors: z.array(z.object({ phrase: z.string().role('secret') })) })
		export function apply(ctx, config) { console.log(JSON.stringify(config), 'set-0123456789') }`)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "shop: {password: set-0123456789}\n")
	u.Patch("- {id: chatty, config: {apiKey: key-0123456789, args: [--token, arg-0123456789], city: Rotterdam}}\n")
	for _, said := range []string{u.Task(say("done")).Err, u.Run("--profile", "headless", "--dump-config").Out} {
		assert.Contains(t, said, "Rotterdam")
		assert.NotContains(t, said, "0123456789")
	}
	u.Patch("- {id: chatty, config: {doors: [{phrase: open-sesame}]}}\n")
	assert.Contains(t, u.Task(say("done")).Err, `{"phrase":"[redacted]"}`, "its schema calls it a secret")
}

func TestASchemasSecretsAreMaskedInAnyShapeAndOrdinaryWordsAreNot(t *testing.T) {
	u := newUser(t)
	u.Install("chatty", `import z from '@deepseek-ai/schemastery'
		const hidden = () => z.string().role('secret'), tree = z.object({ phrase: hidden(), more: z.array(z.lazy(() => tree)) })
		export const Config = z.object({ tree, pair: z.tuple([z.string(), hidden()]), spare: hidden().default('spare-sesame') })
		export function apply(ctx, config) {
			console.log(JSON.stringify(config))
			ctx.plugin({ Config: z.object({ peer: z.any() }), apply() { console.log('the part runs') } },
				{ peer: { get closed() { throw new Error('not yet') } } })
		}`)
	u.Patch("- {id: chatty, config: {sortKey: createdAt, pair: [me, pair-sesame], tree: {more: [{phrase: deep-sesame}]}}}\n")
	said := u.Task(say("done")).Err
	assert.Contains(t, said, "createdAt")
	assert.Contains(t, said, "the part runs")
	assert.NotContains(t, said, "sesame")
}

func TestAListOfKeysAndASecretSettingStayOutOfTheLog(t *testing.T) {
	u := newUser(t)
	u.Install("chatty", `import z from '@deepseek-ai/schemastery'
		export const inject = ['settings']
		export function apply(ctx, config) {
			console.log(config.apiKeys[1], ctx.settings.register('door', z.object({ phrase: z.string().role('secret') })).get().phrase)
		}`)
	u.Write(filepath.Join(u.Home, "settings.yaml"), "door: {phrase: open-sesame}\n")
	u.Patch("- {id: chatty, config: {apiKeys: [one-0123456789, two-0123456789]}}\n")
	assert.Contains(t, u.Task(say("done")).Err, "[chatty] [redacted] [redacted]")
	assert.NotContains(t, u.Run("--profile", "headless", "--dump-config").Out, "0123456789")
}
