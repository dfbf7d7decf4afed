package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// prompt is the task of every run.
const prompt = "Lead the benchmark."

// vocabulary is what generated text is made of: some of it needs escaping in JSON,
// and some is not ASCII.
const vocabulary = `host plugin row patch layer fiber event step naïve "log" 会话 {}`

// text returns the same lines of eight words for the same seed.
func text(seed, lines int) string {
	words, random := strings.Fields(vocabulary), rand.New(rand.NewPCG(uint64(seed), 0))
	var b strings.Builder
	for range lines {
		for _, gap := range "       \n" {
			b.WriteString(words[random.IntN(len(words))])
			b.WriteRune(gap)
		}
	}
	return b.String()
}

// toolPlugin returns a plugin with a config and one tool. The tool runs body,
// which sees text, config and fs, and returns a string.
func toolPlugin(name, body string) string {
	return fmt.Sprintf(`import * as fs from 'node:fs'
import { defineTool } from '@deepseek-ai/dsh-tools'
import Schema from '@deepseek-ai/schemastery'

export const inject = ['tools']
export const Config = Schema.object({ label: Schema.string().default('plain') })

export function apply(ctx, config) {
  ctx.tools.register(defineTool({
    name: %q,
    description: 'Answers for a benchmark.',
    parameters: { text: { type: 'string', description: 'What to work on.' } },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute({ text }) { %s },
  }))
}
`, name, body)
}

// gatePlugin reads the arguments of every tool call, and lets those of the workloads through.
const gatePlugin = `export const inject = ['tools']

export function apply(ctx) {
  ctx.on('tools/pre-execute', async (call, next) => {
    if (call.arguments.text === 'forbidden') return { kind: 'deny', reason: 'That is forbidden.' }
    return next()
  })
}
`

// observerPlugin looks at every event and every request, as a plugin for usage or tracing does.
const observerPlugin = `export function apply(ctx) {
  let steps = 0, newest
  ctx.on('session/event', (_, event) => { if (event.type === 'step/end') steps++ })
  ctx.on('llm/stream', (request, next) => { newest = request.messages.at(-1); return next() })
}
`

// countWords is the body of a tool that tallies the words of a file.
const countWords = `
  const tally = new Map()
  for (const word of fs.readFileSync('words.txt', 'utf8').trim().split(/\s+/)) {
    tally.set(word, (tally.get(word) ?? 0) + 1)
  }
  return text + ' has ' + tally.size
`
