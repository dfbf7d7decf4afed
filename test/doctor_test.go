//go:build unix

package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh.local/plugins/llm/scripted"
)

func TestDoctorTriesTheKeyUnlessOffline(t *testing.T) {
	u := newUser(t)
	accepted := u.Run("doctor")
	assert.Regexp(t, `ok +credentials .*answered`, accepted.Out)
	assert.Len(t, accepted.Requests(), 1)

	refused := u.RunWith(scripted.New(scripted.Fail(http.StatusUnauthorized, "unknown key "+apiKey)), "doctor")
	assert.Equal(t, 1, refused.Code)
	assert.Regexp(t, `FAILED +credentials .*unknown key`, refused.Out)
	assert.NotContains(t, refused.Out, apiKey)

	offline := u.Run("doctor", "--offline")
	assert.Contains(t, offline.Out, "not tried")
	assert.Empty(t, offline.Requests())
}

func TestDoctorCountsANestedFailure(t *testing.T) {
	u := newUser(t)
	u.Install("outer", plugin(`ctx.inject(['tools'], () => { throw new Error('inner') })`))
	r := u.Run("doctor")
	assert.Equal(t, 1, r.Code)
	assert.Regexp(t, `outer +a plugin that it mounted failed: inner`, r.Out)
}

func TestReportsLeaveOutTheSecretsOfAConfig(t *testing.T) {
	u := newUser(t)
	path := u.Write("leaky.js", `export function apply(ctx, config) {
		ctx.logger.info('dialling ' + new URL(config.server).href + 'now')
		throw new Error('no use for ' + JSON.stringify(config))
	}`)
	u.Patch("- insert: [{id: leaky, name: " + path + ", config: {token: open-sesame, server: 'https://me:open-barley@db.test/?key=open-oats'}}]")
	for _, line := range []string{"doctor --offline", "doctor --offline --json", "inspect", "inspect --json", "run --dump-config"} {
		r := u.Run(strings.Fields(line)...)
		assert.Contains(t, r.Out, "leaky", line)
		assert.NotRegexp(t, "sesame|barley|oats", r.Out+r.Err, line)
	}
}
