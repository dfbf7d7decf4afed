package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFlagsVAndD(t *testing.T) {
	e := newEngine(t)
	for source, want := range map[string]string{
		`'a\u200b\u0301b'.replace(new RegExp('[\\p{Format}\\p{Mark}\\[]+', 'gv'), '--')`:                                                                          "a--b",
		`['😀', '👍🏽', '🇳🇱', '❤️', '👩‍💻', '1️⃣', '❤', '1', 'a'].map(s => +RegExp('^\\p{RGI_Emoji}$', 'v').test(s))`:                                                 "1,1,1,1,1,1,0,0,0",
		`new RegExp('(?<x>b)', 'd').exec('ab').groups.x`:                                                                                                          "b",
		`[...'abab'.matchAll(new RegExp('b', 'dg'))].map(m => m.index)`:                                                                                           "1,3",
		`{ class R extends RegExp {}; const r = /a/; [r.constructor === RegExp, r instanceof RegExp, new R('a') instanceof R, RegExp(r) === r, 'bab'.split(r)] }`: "true,true,true,true,b,b",
	} {
		got, err := eval(t, e, source)
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
	for _, source := range []string{`new RegExp('[\\w--a]', 'v')`, `new RegExp('[[a]b]', 'v')`, `new RegExp('a', 'd').exec('a').indices`} {
		_, err := eval(t, e, source)
		assert.ErrorContains(t, err, "not supported by dsh", source)
	}
}

func TestALoopOverALongString(t *testing.T) {
	e := newEngine(t)
	for _, filler := range []string{`'é😀 '`, `'\ud83d '`, `'plain '`} {
		got, err := eval(t, e, `{
			const filler = `+filler+`, text = Array(3000).fill(filler + 'ab').join(''), other = text.replaceAll('ab', 'ba')
			const expression = /a(b)/g
			let right = 0
			for (let m; (m = expression.exec(text)); ) if (m.index === right * (filler.length + 2) + filler.length) right++
			const last = [...text.matchAll(expression)].at(-1);
			[right, last.input === text, /ab/.test(text), /ab/.test(other)].join()
		}`)
		require.NoError(t, err, filler)
		assert.Equal(t, "3000,true,true,false", got, filler)
	}
}
