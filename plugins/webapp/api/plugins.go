package api

import (
	"cmp"
	"net/http"
	"slices"

	"dsh.local/runtime/inspect"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/logs"
)

func (s *server) listPlugins(r *http.Request) (loader.Report, error) {
	rows, err := need(s, loader.Key)
	if err != nil {
		return loader.Report{}, err
	}
	report := rows.Report(r.Context())
	var troubled []string
	for _, row := range report.Rows {
		if row.Cause != "" && row.State != loader.Accepted {
			troubled = append(troubled, row.ID)
		}
	}
	scrub := s.secrets.Scrubber(r.Context(), rows, troubled...)
	for i, row := range report.Rows {
		report.Rows[i].Cause, report.Rows[i].Children = scrub(row.Cause), nil
	}
	report.Problems = slices.Clone(report.Problems)
	for i, problem := range report.Problems {
		report.Problems[i].Text = scrub(problem.Text)
	}
	return report, nil
}

func (s *server) graph(*http.Request) ([]inspect.Service, error) {
	return inspect.Of(s.c).Services, nil
}

func (s *server) logs(r *http.Request) ([]logs.Record, error) {
	log, noLog := need(s, logs.Key)
	rows, noLoader := need(s, loader.Key)
	if err := cmp.Or(noLog, noLoader); err != nil {
		return nil, err
	}
	id := r.FormValue("id")
	records, scrub := []logs.Record{}, s.secrets.Scrubber(r.Context(), rows, id)
	for _, record := range log.Recent(id) {
		if record.Plugin == id {
			record.Text = scrub(record.Text)
			records = append(records, record)
		}
	}
	return records, nil
}

type switching struct {
	ID      string
	Enabled bool
}

func (s *server) toggle(_ *http.Request, in switching) error {
	return s.changeRows(func(rows loader.Service) error { return rows.SetDisabled(s.c, in.ID, !in.Enabled) })
}

func (s *server) reload(_ *http.Request, in struct{ IDs []string }) error {
	return s.changeRows(func(rows loader.Service) error { return rows.Reload(s.c, in.IDs...) })
}

func (s *server) changeRows(change func(loader.Service) error) error {
	rows, err := need(s, loader.Key)
	if err != nil {
		return err
	}
	defer s.changes.touch(topicPlugins)
	return change(rows)
}
