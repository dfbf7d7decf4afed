package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

// frameSize is the text after which a batch goes on in another frame, so that
// neither side holds much of a long history at once.
const frameSize = 256 << 10

// writer is the [session.Sink] of one log. The file appears with the first event.
type writer struct {
	store *store
	path  string
	due   atomic.Bool // a timer will write

	mu       sync.Mutex
	lock     *flock.Flock
	file     *os.File
	size     int64
	written  int // events
	err      error
	reported bool // err has reached a caller
	closed   bool
}

func (s *store) newWriter(path string) *writer { return &writer{store: s, path: path} }

func (w *writer) Grew(s session.Session) {
	if w.due.Load() || !w.due.CompareAndSwap(false, true) {
		return
	}
	time.AfterFunc(w.store.delay(), func() {
		w.due.Store(false)
		w.catchUp(s)
	})
}

// catchUp leaves a failure for the next Flush or Close to report.
func (w *writer) catchUp(s session.Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.save(s)
}

func (w *writer) Flush(s session.Session) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.save(s)
	w.reported = w.err != nil
	return w.err
}

func (w *writer) Close(s session.Session) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.save(s)
	w.release()
	if w.reported {
		return nil
	}
	return w.err
}

func (w *writer) release() {
	w.closed = true
	if w.file != nil {
		w.file.Close()
	}
	if w.lock != nil {
		w.lock.Close()
	}
}

// save makes the new events durable. A failure is final: after a failed sync
// nobody knows what the disk holds, and a second one may report success.
func (w *writer) save(s session.Session) { w.write(s.Header(), session.EntriesSince(s, w.written)) }

func (w *writer) write(header session.Header, entries []*session.Event) {
	if len(entries) == 0 || w.err != nil || w.closed {
		return
	}
	batch, err := w.encode(header, entries)
	if err == nil && w.file == nil {
		err = w.create(header.ID, batch)
	} else if err == nil {
		err = w.extend(batch)
	}
	if err != nil {
		w.err = cordis.Errorf(session.CodeWriteFailed,
			"cannot save session %s: %w; it stops here so that nothing goes unrecorded: mend that, then resume it", header.ID, err)
		return
	}
	w.written = entries[len(entries)-1].Next()
	w.size += int64(len(batch))
}

func (w *writer) encode(header session.Header, entries []*session.Event) ([]byte, error) {
	var (
		batch []byte
		text  bytes.Buffer
	)
	seal := func() {
		if isCompressed(w.path) {
			batch = w.store.codec.encoder().EncodeAll(text.Bytes(), batch)
		} else {
			batch = append(batch, text.Bytes()...)
		}
		text.Reset()
	}
	if w.file == nil {
		if err := WriteHeader(&text, header); err != nil {
			return nil, err
		}
		seal()
	}
	if w.store.config.PackChunks {
		entries = session.Pack(entries)
	} else {
		entries = session.Unpack(entries...)
	}
	for i, e := range entries {
		if err := WriteEntry(&text, e); err != nil {
			return nil, err
		}
		if text.Len() > maxRecord {
			return nil, errTooLarge
		}
		if i == len(entries)-1 || text.Len() >= frameSize {
			seal()
		}
	}
	return batch, nil
}

func (w *writer) extend(batch []byte) error {
	// Upstream takes no lock. Writing after it would damage both histories.
	if info, err := os.Stat(w.path); err != nil {
		return err
	} else if info.Size() != w.size {
		return fmt.Errorf("another program has changed %s", w.path)
	}
	if _, err := w.file.WriteAt(batch, w.size); err != nil {
		return errors.Join(err, w.file.Truncate(w.size))
	}
	return syncData(w.file)
}

// create writes the first batch under another name, so that a log always has its header.
func (w *writer) create(id string, batch []byte) error {
	dir := filepath.Dir(w.path)
	changed, err := makeFolders(dir)
	if err != nil {
		return err
	}
	if w.lock, err = lockSession(dir, id); err != nil {
		return err
	}
	if path, err := w.store.find(id); err == nil {
		return fmt.Errorf("a session with that id is already stored in %s", path)
	}
	draft := w.path + ".tmp"
	if err := os.WriteFile(draft, batch, 0o600); err != nil {
		os.Remove(draft)
		return err
	}
	if err := os.Rename(draft, w.path); err != nil {
		return err
	}
	if w.file, err = os.OpenFile(w.path, os.O_WRONLY, 0); err != nil {
		return err
	}
	if err := syncData(w.file); err != nil {
		return err
	}
	return syncFolders(append(changed, dir)...)
}
