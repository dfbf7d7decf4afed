package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"dsh.local/plugins/llm/scripted"
)

// A workload prepares a home once, and is then measured many times.
type workload struct {
	name    string
	size    int // what -scale multiplies
	prepare func(h *home, size int) measure
}

// measure runs a workload once, and fails unless the work was done.
type measure func() ([]figure, error)

func workloads() []workload {
	return []workload{
		{"start", 0, start},
		{"start-plugins", 20, startWithPlugins},
		{"start-skills", 100, startWithSkills},
		{"short-session", 100, session},
		{"long-session", 1000, session},
		{"shell", 40, shell},
		{"js-gates", 10, gates},
		{"js-observer", 1000, observed},
		{"js-compute", 4000, compute},
		{"grep", 5000, grep},
		{"glob", 5000, glob},
		{"stream", 50_000, stream},
		{"subagents", 50, subagents},
		{"reload", 0, reload},
		{"plugin-add", 0, pluginAdd},
	}
}

// timed measures a task with the given figures.
func timed(h *home, s script, proof string, figures func(run) []figure) measure {
	return func() ([]figure, error) {
		r, err := h.task(s, proof)
		if err != nil {
			return nil, err
		}
		return figures(r), nil
	}
}

func whole(r run) []figure   { return []figure{r.wall(), r.peak(), r.private()} }
func perStep(r run) []figure { return []figure{{"step ms", median(r.steps())}} }

func numbered(i int) object { return object{"text": fmt.Sprint("step ", i)} }

func start(h *home, _ int) measure { return timed(h, answer("hello"), `"bash"`, whole) }

func startWithPlugins(h *home, count int) measure {
	var specs []string
	for i := range count {
		specs = append(specs, h.pack(fmt.Sprint("plugin", i), toolPlugin(fmt.Sprint("tool", i), "return config.label")))
	}
	h.add(specs...)
	return timed(h, answer("hello"), fmt.Sprintf(`"tool%d"`, count-1), whole)
}

func startWithSkills(h *home, count int) measure {
	for i := range count {
		h.write(fmt.Sprintf("home/.dsh/skills/skill-%d/SKILL.md", i),
			fmt.Sprintf("---\nname: skill-%d\ndescription: Does job %[1]d.\n---\n%s", i, text(i, 100)))
	}
	return timed(h, answer("hello"), "skill-0", whole)
}

func session(h *home, count int) measure {
	for i := range count {
		h.write(fmt.Sprintf("work/%d.txt", i), fmt.Sprintf("this is file %d\n%s", i, text(i, 20)))
	}
	read := calls(count, "read", func(i int) object { return object{"file_path": fmt.Sprint(i, ".txt")} })
	return timed(h, read, fmt.Sprint("this is file ", count-1), func(r run) []figure {
		steps := r.steps()
		return []figure{{"late step ms", median(steps[len(steps)*9/10:])}, {"CPU ms", ms(r.cpu)}, r.peak()}
	})
}

func observed(h *home, count int) measure {
	h.add(h.pack("observer", observerPlugin))
	return session(h, count)
}

func shell(h *home, count int) measure {
	echo := calls(count, "bash", func(i int) object {
		return object{"command": fmt.Sprintf("echo sum $((%d + 1))", i), "description": "Add one"}
	})
	return timed(h, echo, fmt.Sprint("sum ", count), perStep)
}

func gates(h *home, count int) measure {
	specs := []string{h.pack("shout", toolPlugin("shout", "return text.toUpperCase()"))}
	for i := range count {
		specs = append(specs, h.pack(fmt.Sprint("gate", i), gatePlugin))
	}
	h.add(specs...)
	return timed(h, calls(100, "shout", numbered), "STEP 99", perStep)
}

func compute(h *home, lines int) measure {
	h.write("work/words.txt", text(0, lines))
	h.add(h.pack("count", toolPlugin("count", countWords)))
	return timed(h, calls(10, "count", numbered), fmt.Sprint("step 9 has ", len(strings.Fields(vocabulary))), perStep)
}

// repository writes files in a hundred folders. Each ends with a line of its own.
func repository(h *home, files int) {
	for i := range files {
		h.write(fmt.Sprintf("work/pkg%d/file%d.txt", i%100, i), fmt.Sprintf("%stype Server%dOptions struct\n", text(i, 150), i))
	}
}

func grep(h *home, files int) measure {
	repository(h, files)
	search := calls(10, "grep", func(i int) object { return object{"pattern": fmt.Sprintf(`type \w+%dOptions`, files-10+i)} })
	return timed(h, search, fmt.Sprintf("file%d.txt", files-1), perStep)
}

func glob(h *home, files int) measure {
	repository(h, files)
	search := calls(10, "glob", func(i int) object { return object{"pattern": fmt.Sprintf("**/*%d.txt", files-10+i)} })
	return timed(h, search, fmt.Sprintf("file%d.txt", files-1), perStep)
}

func stream(h *home, chunks int) measure {
	reply := scripted.Reply{Text: text(0, chunks/12) + "fin", Chunks: chunks}
	return func() ([]figure, error) {
		r, err := h.task(func(int, []byte) scripted.Reply { return reply }, prompt)
		if err != nil {
			return nil, err
		}
		if r.stdout != reply.Text+"\n" {
			return nil, errors.New("the answer was not printed whole")
		}
		return []figure{{"first byte to exit ms", ms(r.ended.Sub(r.last().answered))}, r.peak()}, nil
	}
}

func subagents(h *home, count int) measure {
	const reads, verdict = 3, "the note is in order"
	h.write("work/note.txt", text(0, 5))
	play := func(_ int, body []byte) scripted.Reply {
		results, parent := bytes.Count(body, []byte(`"tool_call_id"`)), bytes.Contains(body, []byte(prompt))
		switch {
		case parent && results == 0:
			var reply scripted.Reply
			for i := range count {
				job := object{"description": "Check a note", "prompt": fmt.Sprint("Check the note, time ", i), "run_in_background": false}
				reply.Calls = append(reply.Calls, scripted.ToolCall{Name: "subagent", Arguments: job})
			}
			return reply
		case parent:
			return scripted.Say(strconv.Itoa(bytes.Count(body, []byte(verdict))))
		case results < reads:
			return scripted.Call("read", object{"file_path": "note.txt", "limit": results + 1})
		}
		return scripted.Say(verdict)
	}
	return func() ([]figure, error) {
		r, err := h.task(play, verdict)
		if err != nil {
			return nil, err
		}
		if done := strings.TrimSpace(r.stdout); done != strconv.Itoa(count) {
			return nil, fmt.Errorf("%s of %d subagents reported", done, count)
		}
		return []figure{{"all done ms", ms(r.last().asked.Sub(r.exchanges[0].answered))}, r.peak()}, nil
	}
}

func reload(h *home, _ int) measure {
	h.add(h.pack("label", toolPlugin("label", "return 'the label is ' + config.label")))
	save := func(label string) {
		h.write("home/.dsh/cordis.patch.yml", fmt.Sprintf("- {id: label, config: {label: %s}}\n", label))
	}
	const proof = "the label is new"
	return func() ([]figure, error) {
		save("old")
		var saved time.Time
		r, err := h.task(func(number int, body []byte) scripted.Reply {
			if number == 0 {
				time.Sleep(time.Second) // for the host to start watching
				save("new")
				saved = time.Now()
			}
			if bytes.Contains(body, []byte(proof)) || time.Since(saved) > time.Minute {
				return scripted.Say("finished")
			}
			return scripted.Call("label", numbered(number))
		}, proof)
		if err != nil {
			return nil, err
		}
		return []figure{{"save to effect ms", ms(r.last().asked.Sub(saved))}}, nil
	}
}

func pluginAdd(h *home, _ int) measure {
	added := 0
	return func() ([]figure, error) {
		added++
		name := fmt.Sprint("added", added)
		r := h.add(h.pack(name, toolPlugin(name, "return text")))
		_, err := os.Stat(h.path("home/.dsh/profiles/headless/node_modules/" + name + "/index.js"))
		h.fail(err)
		return []figure{r.wall()}, h.err
	}
}
