package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dsh.local/plugins/agent"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/prompt"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// ToolsConfig is the config of the row tool-jobs.
type ToolsConfig struct {
	WaitTimeoutMs       float64 `json:"waitTimeoutMs"`
	MaxWaitTimeoutMs    float64 `json:"maxWaitTimeoutMs"`
	CompletionDelivery  string  `json:"completionDelivery"`  // "wakeup" starts a turn; "quiet" waits for one
	MaxConsecutiveWakes int     `json:"maxConsecutiveWakes"` // since the user last spoke
}

// Defaults implements the step of [cordis.DecodeConfig].
func (cfg *ToolsConfig) Defaults() { *cfg = ToolsConfig{30_000, 600_000, "wakeup", 3} }

// Validate implements the check that [cordis.DecodeConfig] makes.
func (cfg *ToolsConfig) Validate() error {
	if cfg.CompletionDelivery != "wakeup" && cfg.CompletionDelivery != "quiet" {
		return fmt.Errorf("completionDelivery is %q; use wakeup or quiet", cfg.CompletionDelivery)
	}
	return nil
}

const toolsName = "tool-jobs"

// Tools adds job_output, job_kill and job_list, and tells an agent when one of
// its jobs has finished.
var Tools = cordis.Define(toolsName, func(c *cordis.Context, cfg ToolsConfig) error {
	t := toolset{Key.Get(c), cfg}
	t.jobs.OnJobDone(c, t.notify)
	for _, tool := range []*tools.Tool{
		tools.Define("job_output", "Get what a background job has printed since you last looked, and its status.", t.output),
		tools.Define("job_kill", "Stop a background job.", t.kill),
		tools.Define("job_list", "List your background jobs and their status.", t.list),
	} {
		tool.Confined = true
		if _, err := tools.Key.Get(c).Register(c, tool); err != nil {
			return err
		}
	}
	_, err := prompt.Key.Get(c).Section(c, prompt.Part{Name: "tool:jobs", Order: 106, Text: "You get a message when a background job " +
		"finishes, so there is no need to poll. Before you give your answer, read the jobs that matter and stop the rest."})
	return err
}, cordis.Inject(Key, tools.Key, prompt.Key))

type toolset struct {
	jobs Service
	cfg  ToolsConfig
}

func (t toolset) notify(ctx context.Context, job Snapshot, owner agent.Agent) error {
	if job.Reported || owner == nil {
		return nil
	}
	text := fmt.Sprintf("Background job %s (%.200s) has finished %s. job_output has what it printed.", job.ID, job.Label, job.statusLine())
	notice := llm.PluginText(toolsName, text)
	notice.Source["form"], notice.Source["summary"] = "notice", job.ID+" "+job.statusLine()
	if t.cfg.CompletionDelivery == "wakeup" && noticesSinceUser(ctx, owner) < t.cfg.MaxConsecutiveWakes {
		return owner.Steer(ctx, notice)
	}
	return owner.Inject(ctx, notice)
}

// noticesSinceUser is what keeps jobs that start jobs from running an agent for ever.
func noticesSinceUser(ctx context.Context, a agent.Agent) (count int) {
	for _, m := range slices.Backward(a.Session().DeriveMessages(ctx)) {
		if m.Source.Kind() == "user" {
			break
		}
		if m.Source.Get("plugin") == toolsName {
			count++
		}
	}
	return count
}

type outputArgs struct {
	JobID     string  `json:"job_id"`
	Wait      bool    `json:"wait,omitempty" jsonschema:"Wait for the job to finish first. It keeps running if the wait times out."`
	TimeoutMs float64 `json:"timeout_ms,omitempty" jsonschema:"The longest wait, in milliseconds."`
}

type jobOutput struct {
	Output string   `json:"text"`
	Job    Snapshot `json:"job"`
}

func (o jobOutput) Text() string {
	return strings.TrimSuffix(cmp.Or(o.Output, "(no new output)"), "\n") + "\n" + o.Job.statusLine()
}

func (t toolset) output(ctx context.Context, args outputArgs, call *tools.Call) (jobOutput, error) {
	if args.Wait {
		timeout := min(cmp.Or(args.TimeoutMs, t.cfg.WaitTimeoutMs), t.cfg.MaxWaitTimeoutMs)
		if _, err := t.jobs.Wait(ctx, args.JobID, timeout, call.Agent); err != nil {
			return jobOutput{}, err
		}
	}
	read, err := t.jobs.Read(ctx, args.JobID, call.Agent)
	return jobOutput{read.Text, read.Snapshot}, err
}

type killArgs struct {
	JobID  string `json:"job_id"`
	Reason string `json:"reason,omitempty"`
}

type killResult struct {
	Outcome string   `json:"outcome"`
	Job     Snapshot `json:"job"`
}

func (k killResult) Text() string {
	if k.Outcome == AlreadyFinished {
		return fmt.Sprintf("job %s had already finished %s", k.Job.ID, k.Job.statusLine())
	}
	return "requested cancellation of job " + k.Job.ID
}

func (t toolset) kill(ctx context.Context, args killArgs, call *tools.Call) (killResult, error) {
	outcome, err := t.jobs.Kill(ctx, args.JobID, call.Agent, args.Reason)
	if err != nil {
		return killResult{}, err
	}
	if outcome == Requested {
		outcome = "cancellation-requested"
	}
	job, err := t.jobs.Get(args.JobID, call.Agent)
	return killResult{outcome, job}, err
}

type jobList []Snapshot

func (l jobList) Text() string {
	lines := make([]string, len(l))
	for i, job := range l {
		lines[i] = fmt.Sprintf("%s [%s] %s — %.200s", job.ID, job.Kind, job.Status, job.Label)
	}
	return cmp.Or(strings.Join(lines, "\n"), "(no background jobs)")
}

func (t toolset) list(_ context.Context, _ struct{}, call *tools.Call) (jobList, error) {
	return t.jobs.List(call.Agent), nil
}
