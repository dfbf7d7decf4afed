// Package logs is where the records of every plugin go: as one line each to the
// user, and into a bounded buffer for each plugin, which interfaces can show.
// Plugins log through slog; zap is behind it.
package logs

import (
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap/exp/zapslog"
	"go.uber.org/zap/zapcore"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/secret"
)

// Key names the service, which the host provides on the root context.
var Key = cordis.NewKey[Service]("logs")

// Service gives what plugins have logged.
type Service interface {
	// Recent returns the last records of a plugin, or of all if it is "", oldest first.
	Recent(plugin string) []Record

	// Conceal masks secrets in the records that follow, and in exports.
	Conceal(secrets ...string)

	// Redact masks the secrets that the log knows of.
	Redact(text string) string
}

// Record is one entry. Its text is as the plugin gave it, less any secret, so it
// must be escaped for wherever it is shown.
type Record struct {
	Seq    int    `json:"seq"`  // among the records of all plugins
	Time   int64  `json:"time"` // in Unix milliseconds
	Level  string `json:"level"`
	Plugin string `json:"plugin"` // empty for the host's own
	Text   string `json:"text"`
}

const (
	keptRecords = 200     // for each plugin
	keptBytes   = 8 << 10 // of each record
)

// Log holds the records of one host.
type Log struct {
	level   zapcore.Level
	secrets secret.Set

	mu      sync.Mutex
	out     io.Writer
	seq     int
	records map[string][]Record
}

// New returns a log that writes to out. Debug records are dropped unless asked for.
func New(out io.Writer, debug bool) *Log {
	l := &Log{out: out, records: map[string][]Record{}}
	if debug {
		l.level = zapcore.DebugLevel
	}
	return l
}

// Logger returns the log's front. The attribute "plugin" says whose a record is.
func (l *Log) Logger() *slog.Logger {
	const never = slog.Level(1 << 10) // a Go stack says nothing to a plugin's author
	return slog.New(zapslog.NewHandler(core{LevelEnabler: l.level, log: l}, zapslog.AddStacktraceAt(never)))
}

// Redirect sends the lines to out from now on, and returns where they went
// before. It is for an interface that takes over the terminal.
func (l *Log) Redirect(out io.Writer) io.Writer {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out, out = out, l.out
	return out
}

// Conceal implements [Service].
func (l *Log) Conceal(secrets ...string) { l.secrets.Add(secrets...) }

// Redact implements [Service].
func (l *Log) Redact(text string) string { return l.secrets.Hide(text) }

// Recent implements [Service].
func (l *Log) Recent(plugin string) []Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if plugin != "" {
		return slices.Clone(l.records[plugin])
	}
	var all []Record
	for _, records := range l.records {
		all = append(all, records...)
	}
	slices.SortFunc(all, func(a, b Record) int { return a.Seq - b.Seq })
	return all
}

func (l *Log) add(at time.Time, level zapcore.Level, plugin, text string) error {
	text = l.Redact(text)
	line := format(level, plugin, text)
	if len(text) > keptBytes {
		text = text[:keptBytes] + "…"
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.seq++
	records := l.records[plugin]
	records = append(records, Record{Seq: l.seq, Time: at.UnixMilli(), Level: level.String(), Plugin: plugin, Text: text})
	l.records[plugin] = records[max(0, len(records)-keptRecords):]
	_, err := io.WriteString(l.out, line)
	return err
}
