//go:build unix

package test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm/scripted"
)

const idlePlugin = `export function apply() {}`

// browse opens the web app of a new user, whose model plays a script.
func browse(t *testing.T, script ...scripted.Reply) (*user, *page, *scripted.Model) {
	t.Helper()
	u, p, model := newUser(t), newPage(t), scripted.New(script...)
	p.Visit(u.ServeWith(model, idlePlugin))
	return u, p, model
}

func TestThePageStreamsATurnAndInterruptsIt(t *testing.T) {
	u, p, model := browse(t,
		scripted.Reply{Reasoning: "First a look.", Calls: call("read", object{"file_path": "a.txt"}).Calls},
		call("edit", object{"file_path": "a.txt", "old_string": "old", "new_string": "new"}),
		scripted.Reply{Text: "Half an **answer**", Chunks: 5, Hang: true},
		say("Carrying on."),
	)
	u.Write("a.txt", "kept\nold\n")
	p.Say("change it")
	p.Find(`//strong[.="answer"]`) // while the model's stream is still open
	p.Find(`//pre[del="old" and ins="new" and span="kept"]`)
	p.Press("Reasoning")
	p.See("First a look.")

	p.Do(chromedp.Reload())
	p.Find(`//strong[.="answer"]`)
	p.Say("never mind this")
	p.See("Queued")
	p.Press("Take back")
	p.Miss("Queued")
	p.Type(composer, kb.Escape)
	p.See("Interrupted.")
	assert.Equal(t, 1, strings.Count(p.Eval("document.body.innerText"), "Half an answer"))

	p.Say("go on")
	p.See("Carrying on.")
	assert.NotContains(t, model.Last().Text(), "never mind")

	p.Press("Trajectory")
	p.Type(`//main//input[@type="search"]`, "Carrying")
	p.Miss("Calls read")
	p.Type(`//button[contains(., "Carrying on.")]`, kb.Enter)
	p.Press("New messages")
	p.See(`"text": "go on"`)
}

func TestThePageSteersATurn(t *testing.T) {
	release := make(chan struct{})
	first := bash("true")
	first.Before = func(ctx context.Context) {
		select {
		case <-release:
		case <-ctx.Done():
		}
	}
	_, p, model := browse(t, first, say("Steered."))
	p.Say("start")
	p.See("Working")
	p.Until("document.querySelector('.prompt')")
	p.Type(composer, "turn left")
	p.Press("Steer")
	p.See("Steering")
	close(release)
	p.See("Steered.")
	assert.Contains(t, model.Requests()[1].Text(), "turn left")
}

func TestThePageAsksForApprovalsAndAnswers(t *testing.T) {
	touch := func(name string) scripted.Reply {
		return call("bash", object{
			"command": "touch ../" + name, "description": "Touch", "sandbox_permissions": "danger-full-access", "justification": "For " + name,
		})
	}
	question := call("ask_user_question", object{"questions": []object{{"id": "q", "question": "Which colour?", "options": []object{{"label": "Teal"}}}}})
	u, p, model := browse(t, touch("allowed"), touch("denied"), question, say("All asked."))
	p.Say("ask me")
	p.See("For allowed")
	p.Do(chromedp.Reload())
	p.Press("Allow once")
	p.See("For denied")
	p.Press("Deny")
	p.Type(`//label[contains(., "Teal")]/input`, " ")
	p.Press("Answer")
	p.See("All asked.")

	assert.FileExists(t, filepath.Join(u.Root, "allowed"))
	assert.NoFileExists(t, filepath.Join(u.Root, "denied"))
	assert.Contains(t, model.Last().Results()[2], "Teal")
}

func TestADoubleClickAllowsOneCall(t *testing.T) {
	touch := func(name string) scripted.Reply {
		return call("bash", object{"command": "touch " + name, "description": "Touch", "sandbox_permissions": "danger-full-access", "justification": "For " + name})
	}
	u, p, _ := browse(t, touch("seen"), touch("unseen"), say("All asked."))
	p.Say("ask me")
	const allow = `//button[.="Allow once"][not(@disabled)]`
	p.Find(allow)

	// The second click comes the moment that the next card does, and again much later.
	p.Eval(`new MutationObserver((_, observer) => {
		if (!document.querySelector('.ask')?.innerText.includes('For unseen')) return
		observer.disconnect()
		document.querySelector('.ask [type=submit]').click()
	}).observe(document.body, { childList: true, subtree: true })`)
	p.Press("Allow once")
	p.See("For unseen")
	p.Eval(p.Find(allow) + `.dispatchEvent(new MouseEvent('click', { detail: 2, bubbles: true, cancelable: true }))`)
	p.Press("Deny")
	p.See("All asked.")
	assert.FileExists(t, u.Path("seen"))
	assert.NoFileExists(t, u.Path("unseen"))
}

func TestThePageCompletesASkillAndKeepsAHugePaste(t *testing.T) {
	u, p, model := newUser(t), newPage(t), scripted.New(say("Skilled."), say("Read it all."))
	u.Write(".dsh/skills/tidy-up/SKILL.md", "---\nname: tidy-up\ndescription: Tidies\n---\nSweep the floor.")
	p.Visit(u.ServeWith(model, idlePlugin))
	p.Type(composer, "/tid")
	p.See("Skill: Tidies")
	assert.NotContains(t, p.Eval("location.href"), "token")
	p.Type(composer, kb.Tab)
	p.Say("now")
	p.See("Skilled.")
	assert.Contains(t, model.Last().Text(), "Sweep the floor.")

	p.Eval(`(field => {
		Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, 'value').set.call(field, 'a long line\n'.repeat(50000))
		field.dispatchEvent(new Event('input', { bubbles: true }))
	})(document.querySelector('textarea'))`)
	p.Press("Settings")
	p.See("Providers")
	p.Eval("history.back()")
	p.Press("Send")
	p.See("Show all 600k characters")
}

func TestThePageColoursCodeShowsAnImageAndExports(t *testing.T) {
	u, p := newUser(t), newPage(t)
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	s := u.ServeWith(scripted.New(say("```go\nreturn \"<b>\" // why\n```")), plugin(fmt.Sprintf(`
		const attachment = await ctx.attachments.saveImage({ data: Buffer.from(%q, 'base64'), mediaType: 'image/png' })
		ctx.commands.register({ name: 'look', description: 'Look', handler: ({ agent }) => {
			agent.followup(createUserMessage({ content: [...text('see'), { type: 'image', attachment }], source: { kind: 'user' } }))
			return { kind: 'success' }
		} })`, base64.StdEncoding.EncodeToString(picture.Bytes())), "attachments", "commands"))
	p.Visit(s)
	p.Say("hello")
	p.Find(`//pre[span[@class="keyword"]="return" and span[@class="literal"]='"<b>"' and span[@class="comment"]="// why"]`)
	p.Idle()
	p.Say("/look now")
	p.Until("document.querySelector('img.attachment')?.naturalWidth === 30")

	p.Eval("void (HTMLAnchorElement.prototype.click = function () { window.saved = this.download })")
	p.Press("Export")
	p.Press("Markdown")
	p.Until("window.saved?.endsWith('.md')")
}

func TestThePageShowsAllOfANestedApprovalAndNoSecretOfAFailure(t *testing.T) {
	u, p := newUser(t), newPage(t)
	u.Patch("- {id: tools, config: {mode: both}}\n")
	program := runCode(`await tools.bash({ command: 'echo ' + 6 * 7 + '\u202e' + '\n'.repeat(200) + 'echo last', description: 'Count',
		sandbox_permissions: 'danger-full-access', justification: 'First line\nsecond line' })`)
	s := u.ServeWith(scripted.New(program, say("Refused, then.")), idlePlugin)
	p.Visit(s)
	p.Say("ask me")
	p.See("First line\nsecond line")
	p.See(`echo 42\u202e`)
	p.See("More below")
	p.Eval(`document.querySelector('.ask .body').scrollTo(0, 1e6)`)
	p.Miss("More below")
	p.Press("Deny")
	p.See("Refused, then.")

	s.API("PUT", "/plugins/config", object{"id": "subject", "value": object{"token": "open-sesame"}})
	u.Write(filepath.Join(u.Root, "subject.js"), `export function apply(ctx, config) { throw new Error('no use for ' + config.token) }`)
	p.See("no use for [redacted]")
	p.Miss("open-sesame")
}

func TestThePageResumesAndForksAStoredSession(t *testing.T) {
	u, p, model := newUser(t), newPage(t), scripted.New(say("Second answer."), say("Third answer."))
	u.Task(say("First answer."))
	p.Visit(u.ServeWith(model, idlePlugin))
	p.Press("do the task")
	p.See("First answer.")
	p.Say("and then?")
	p.See("Second answer.")
	assert.Contains(t, model.Last().Text(), "First answer.")

	p.Idle()
	p.Press("Fork from here")
	p.Miss("Second answer.")
	p.See("First answer.")
	p.Say("otherwise?")
	p.See("Third answer.")
	assert.NotContains(t, model.Last().Text(), "and then?")
}

func TestThePageCatchesUpAfterADroppedConnection(t *testing.T) {
	u, p := newUser(t), newPage(t)
	s := u.ServeWith(scripted.New(say("Before."), say("Meanwhile.")), idlePlugin)
	p.Visit(s)
	p.Say("one")
	p.See("Before.")
	p.Idle()

	// A restart of its row ends the page's stream.
	id := strings.Trim(p.Eval("location.hash.split('/')[2]"), `"`)
	s.Ask("/api/v1/plugins/reload", `{"ids": ["web-ui"]}`)
	p.Until("fetch('icon.svg').then(r => window.back = r.ok) && window.back")
	s.API("POST", "/sessions/"+id+"/messages", object{"text": "two"})
	p.See("Meanwhile.")
	assert.JSONEq(t, `["one", "Before.", "two", "Meanwhile."]`, p.Eval("[...document.querySelectorAll('.prompt, .messages > .markdown')].map(e => e.innerText)"))
}

func TestThePageShowsAPluginFailAndRecover(t *testing.T) {
	u, p := newUser(t), newPage(t)
	p.Visit(u.ServeWith(scripted.New(say("done")), "export function apply() {\n  throw new Error('<i>not today</i>')\n}"))
	p.See("1 failed")
	p.Press("Plugins")
	p.Find(`//li[@data-row="subject"][@data-state="failed"]`)
	p.See("<i>not today</i>")
	p.See("subject.js:2")

	u.Write(filepath.Join(u.Root, "subject.js"), `
import z from '@deepseek-ai/schemastery'
export const inject = ['commands']
export const Config = z.object({ word: z.string().default('hello') })
export function apply(ctx, config) {
  ctx.logger.info('the word is ' + config.word)
  ctx.commands.register({ name: 'greet', description: 'Says the word', handler: () => ({ kind: 'success', text: config.word + '!' }) })
}`)
	p.Find(`//li[@data-row="subject"][@data-state="active"]`)
	p.Miss("1 failed")
	p.Miss("Need attention") // or the row would move from under the focus

	p.Press("subject")
	p.Fill("word", "howdy")
	p.Press("Save")
	p.See("the word is howdy")
	p.Press("Close")
	p.Press("New conversation")
	p.Type(composer, "/gre")
	p.See("Says the word")
	p.Type(composer, kb.Tab+kb.Enter)
	p.See("howdy!")

	p.Press("Plugins")
	p.Press("Enable subject", " ")
	p.Find(`//li[@data-row="subject"][@data-state="disabled"]`)
}

func TestThePageMakesANamedSubagentAndDelegatesToIt(t *testing.T) {
	u, p := newUser(t), newPage(t)
	p.Visit(u.ServeWith(scripted.Func(func(r scripted.Request) scripted.Reply {
		switch results := r.Results(); {
		case strings.Contains(r.Text(), "Be picky"):
			return say("Two typos.")
		case len(results) > 0:
			return say("It says: " + results[0])
		}
		return call("delegate_agent", object{"agent": "critic", "description": "proofread", "prompt": "Read it", "wait": true})
	}), idlePlugin))

	p.Press("Agents and skills")
	for _, name := range []string{"other", "critic"} {
		p.Press("New subagent")
		p.Fill("name", name)
		p.Fill("instructions", "Be picky")
		p.Press("Save")
		p.See("/" + name)
		p.Until("!document.querySelector('dialog')")
	}
	p.Press("Move critic", kb.ArrowUp)
	p.Until(`fetch('api/v1/agents', { headers: { Authorization: 'Bearer ' + localStorage.token } }).then(r => r.json()).then(all => window.first = all[0].name) && window.first === 'critic'`)

	p.Press("New conversation")
	p.Say("get it reviewed")
	p.See("It says:")
	p.See("Two typos.")
	p.Press("Agent team")
	p.Type(`//section[@aria-label="Agent team"]//a[contains(., "proofread")]`, kb.Enter)
	p.See("This is a subagent’s work")
	p.See("Two typos.")
}

func TestMarkupFromAModelOrAToolStaysText(t *testing.T) {
	const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	u, p, _ := browse(t,
		call("read", object{"file_path": "page.html"}),
		say(markup+"\n\nInline "+markup+" [link](javascript:window.ran=1) ![picture](/icon.svg) [fine](https://example.invalid/)\n\n```\"><b>\n"+markup+"\n```"),
	)
	u.Write("page.html", markup)
	p.Say("<h1>show it</h1>")
	p.See("Inline " + markup)
	p.Press("read")
	p.Find(`//*[@class="output"][contains(., "<script>")]`)

	assert.Equal(t, "0", p.Eval("document.querySelectorAll('.messages :is(img, script, h1)').length"))
	assert.JSONEq(t, `["https://example.invalid/"]`, p.Eval("[...document.querySelectorAll('.messages a')].map(a => a.href)"))
	assert.Equal(t, "null", p.Eval("window.ran"))
	assert.Contains(t, p.Eval("(() => { try { document.body.innerHTML = '<p>' } catch (e) { return e.message } })()"), "TrustedHTML")
}

func TestThePageTakesAKeyOnAFirstRun(t *testing.T) {
	u, p, model := newUser(t), newPage(t), scripted.New(say("Hello."))
	delete(u.Env, "DEEPSEEK_API_KEY")
	p.Visit(u.ServeWith(model, idlePlugin))
	p.Press("Add one in Settings")
	p.Press("Edit DeepSeek")
	p.Fill("apiKey", apiKey+kb.Enter)
	p.See("Key stored")
	p.Press("New conversation")
	p.Say("hi")
	p.See("Hello.")
	assert.Equal(t, "Bearer "+apiKey, model.Last().Header.Get("Authorization"))
	assert.Contains(t, u.Read(filepath.Join(u.Home, ".credentials.yaml")), apiKey)
}
