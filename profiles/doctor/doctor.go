// Package doctor boots a profile without its application, and says what loaded,
// what did not, and why. Its reports leave secrets out.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"dsh.local/plugins/sandbox"
	"dsh.local/profiles"
	"dsh.local/profiles/host"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/install"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/logs"
	"dsh.local/runtime/secret"
)

// Report is all that was found.
type Report struct {
	Version  int             `json:"version"` // of this format
	Dsh      string          `json:"dsh"`
	Profile  string          `json:"profile"`
	Home     string          `json:"home"`
	Healthy  bool            `json:"healthy"`
	Problems []Problem       `json:"problems"` // causes before their dependents
	Limits   []install.Limit `json:"limits"`   // what will not work of the plugins that load
	Checks   []Check         `json:"checks"`
	Rows     []loader.Status `json:"rows"`
	Log      []logs.Record   `json:"log"` // what plugins said as they loaded
}

// Problem is something to mend.
type Problem struct {
	Row     string `json:"row,omitempty"`
	Message string `json:"message"`
	Minor   bool   `json:"minor,omitempty"` // the profile is healthy in spite of it
}

// Check is something that was tried.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Examine reports on the host that options describe, also if it cannot boot.
// Unless offline, it sends the default model one small request.
func Examine(ctx context.Context, options host.Options, offline bool) *Report {
	r := &Report{
		Version: 1, Dsh: profiles.Version(), Profile: options.Launch.Profile, Home: options.Launch.Home, Healthy: true,
		Problems: []Problem{}, Limits: []install.Limit{}, Checks: []Check{}, Rows: []loader.Status{}, Log: []logs.Record{},
	}
	options.Log = nil // the report has it
	h, err := host.Boot(ctx, options)
	if err != nil {
		r.add(Problem{Message: "the profile cannot boot: " + err.Error()})
		return r
	}
	defer func() { _ = h.Shutdown(ctx) }() // the report is about loading

	found, scrub := h.Loader.Report(ctx), scrubber(ctx, h)
	for _, problem := range found.Problems {
		r.add(Problem{Message: scrub(problem.Text), Minor: problem.Minor})
	}
	troubled := map[string]bool{"loader": true}
	for _, row := range found.Rows {
		row.Cause, row.Children = scrub(row.Cause), scrubbed(scrub, row.Children)
		row.Name, row.Registered = secret.Hide("", row.Name), scrubEach(scrub, row.Registered)
		r.Rows = append(r.Rows, row)
		if row.State == loader.Failed || row.State == loader.Pending {
			r.add(Problem{Row: row.ID, Message: cmp.Or(row.Cause, string(row.State))})
			troubled[row.ID] = true
		}
		r.addFailedParts(row.ID, row.Children)
	}
	for _, record := range h.Log.Recent("") {
		if !troubled[record.Plugin] || record.Level == "info" {
			record.Text = scrub(record.Text)
			r.Log = append(r.Log, record)
		}
	}
	for _, limit := range limitsOf(ctx, &options.Launch) {
		if !troubled[limit.Row] {
			r.Limits = append(r.Limits, limit)
		}
	}
	r.check("sandbox", func() (string, error) { return checkSandbox(ctx, h) })
	r.check("credentials", func() (string, error) { return checkCredentials(ctx, h, offline) })
	for i, check := range r.Checks {
		r.Checks[i].Detail = scrub(check.Detail)
	}
	return r
}

// limitsOf leaves a profile that cannot be read to the loader's report.
func limitsOf(ctx context.Context, launch *home.Launch) []install.Limit {
	installer, err := host.NewInstaller(launch, launch.Profile)
	if err != nil {
		return nil
	}
	limits, _ := installer.Limits(ctx)
	return limits
}

func (r *Report) add(problem Problem) {
	r.Problems = append(r.Problems, problem)
	r.Healthy = r.Healthy && problem.Minor
}

// addFailedParts reports the plugins that a row mounted and that fail without it.
func (r *Report) addFailedParts(row string, parts []cordis.Snapshot) {
	for _, part := range parts {
		if part.State == cordis.Failed {
			r.add(Problem{Row: row, Message: "a plugin that it mounted failed: " + part.Error})
		}
		r.addFailedParts(row, part.Children)
	}
}

func (r *Report) check(name string, try func() (string, error)) {
	detail, err := try()
	if err != nil {
		detail, r.Healthy = err.Error(), false
	}
	r.Checks = append(r.Checks, Check{Name: name, OK: err == nil, Detail: detail})
}

func checkSandbox(ctx context.Context, h *host.Host) (string, error) {
	policies, ok := sandbox.Key.Lookup(h.Root)
	if !ok {
		return "", errors.New("no row provides the sandbox, so there are no file or shell tools")
	}
	if policies.DefaultMode() == sandbox.FullAccess {
		return "off: sessions start in " + string(sandbox.FullAccess), nil
	}
	mechanism, err := sandbox.SelfTest(ctx)
	return fmt.Sprintf("%s confined a test command; sessions start in %s", mechanism, policies.DefaultMode()), err
}
