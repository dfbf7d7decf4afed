// Package jsonl stores each session as a file of JSON lines: a header, then the
// events. The file is plain, or a series of checksummed zstd frames that each
// hold whole lines. It is only ever appended to, by the one process that holds
// the session's lock.
package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Config says where and how new logs are written. Either encoding is read.
type Config struct {
	Root                 string `json:"root"`        // "sessions" in the dsh home by default
	Compression          string `json:"compression"` // "zstd" or "none"
	PackChunks           bool   `json:"packChunks"`  // write a run of deltas as one line
	WriteBatchMaxDelayMs int    `json:"writeBatchMaxDelayMs"`
}

// Defaults compresses and packs.
func (c *Config) Defaults() {
	*c = Config{Compression: "zstd", PackChunks: true, WriteBatchMaxDelayMs: 200}
}

// Validate refuses what cannot be written.
func (c *Config) Validate() error {
	if c.Compression != "zstd" && c.Compression != "none" {
		return fmt.Errorf(`compression must be "zstd" or "none", not %q`, c.Compression)
	}
	if c.WriteBatchMaxDelayMs < 1 {
		return errors.New("writeBatchMaxDelayMs must be at least 1")
	}
	return nil
}

// Plugin provides [session.Persistence] and stores every session.
var Plugin = cordis.Define("session-persistence-jsonl", setup, cordis.Inject(session.Key))

func setup(c *cordis.Context, config Config) error {
	if !filepath.IsAbs(config.Root) {
		launch, ok := home.Key.Lookup(c)
		switch {
		case ok && config.Root != "":
			config.Root = filepath.Join(launch.Cwd, config.Root)
		case ok && launch.Home != "":
			config.Root = launch.Path("sessions")
		default:
			return errors.New("this host has no home to keep sessions in: set root, or disable this row")
		}
	}
	s := &store{config: config, sessions: session.Key.Get(c), log: c.Logger(), codec: newCodec()}
	s.surveyed.Store(new(map[string]session.Listing))
	keep := func(_ context.Context, opened session.Session) {
		if w := s.newWriter(s.Locate(opened.Header()).Path); session.Keep(opened, w) {
			w.catchUp(opened) // whoever seeds a session may look for it in the store next
		}
	}
	session.Created.On(c, keep, cordis.Global, cordis.Prepend)
	for _, opened := range s.sessions.List(c) {
		keep(c, opened)
	}
	return session.PersistenceKey.Provide(c, s)
}

type store struct {
	cordis.Identity
	config   Config
	sessions session.Service
	log      *slog.Logger
	codec    *codec

	// surveyed has the readable logs of the last survey, by the name of their folder.
	// It spares the next one the logs that are unchanged, and find its search.
	surveyed atomic.Pointer[map[string]session.Listing]

	created sync.Map // by id, the headers from Create that await their first events
}

func (s *store) delay() time.Duration {
	return time.Duration(s.config.WriteBatchMaxDelayMs) * time.Millisecond
}

func (s *store) Inspect(ctx context.Context, id string) (session.Stored, error) {
	return s.Load(ctx, id)
}

func (s *store) Load(ctx context.Context, id string) (session.Stored, error) {
	stored, err := s.LoadEntries(ctx, id)
	stored.Events = session.Unpack(stored.Events...)
	return stored, err
}

// LoadEntries serves [session.LoadEntries].
func (s *store) LoadEntries(ctx context.Context, id string) (session.Stored, error) {
	if open := s.sessions.Get(id); open != nil {
		return session.Stored{Meta: open.Header(), Events: session.EntriesSince(open, 0)}, nil
	}
	stored, err := s.readEntries(ctx, id)
	stored.Events = append(stored.Events, session.Closers(stored.Events)...)
	return stored, err
}

func (s *store) ReadFrom(ctx context.Context, id string, seq int) (session.Stored, error) {
	stored, err := s.readEntries(ctx, id)
	stored.Events = session.Since(session.Unpack(session.Since(stored.Events, seq)...), seq)
	return stored, err
}

func (s *store) readEntries(ctx context.Context, id string) (session.Stored, error) {
	r, err := s.read(id)
	if err != nil {
		return session.Stored{}, err
	}
	defer r.Close()
	entries, err := r.collect(ctx)
	return session.Stored{Meta: r.header, Events: entries}, err
}

func (s *store) Stream(ctx context.Context, id string, seq int) iter.Seq2[*session.Event, error] {
	return s.stream(ctx, id, func(entry *session.Event) []*session.Event {
		if entry.Next() <= seq {
			return nil
		}
		return session.Unpack(entry)[max(seq-entry.Seq, 0):]
	})
}

func (s *store) StreamRecords(ctx context.Context, id string) iter.Seq2[*session.Event, error] {
	return s.stream(ctx, id, func(entry *session.Event) []*session.Event {
		if !entry.IsRecord() {
			return nil
		}
		return []*session.Event{entry}
	})
}

// stream yields the events that pick takes from each entry.
func (s *store) stream(ctx context.Context, id string, pick func(*session.Event) []*session.Event) iter.Seq2[*session.Event, error] {
	return func(yield func(*session.Event, error) bool) {
		r, err := s.read(id)
		if err == nil {
			defer r.Close()
			err = r.each(ctx, func(entry *session.Event) bool {
				for _, e := range pick(entry) {
					if !yield(e, nil) {
						return false
					}
				}
				return true
			})
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *store) ReadRaw(ctx context.Context, id string) (session.Raw, error) {
	r, err := s.read(id)
	if err != nil {
		return session.Raw{}, err
	}
	defer r.Close()
	var text bytes.Buffer
	err = WriteHeader(&text, r.header)
	for err == nil {
		var lines []byte
		if lines, err = r.next(ctx); err == nil {
			text.Write(lines)
		}
	}
	if !errors.Is(err, io.EOF) {
		return session.Raw{}, err
	}
	return session.Raw{Meta: r.header, Filename: plainName, Content: text.String()}, nil
}

func (s *store) read(id string) (*reader, error) {
	path, err := s.find(id)
	if err != nil {
		return nil, err
	}
	return s.openReader(path)
}
