package session

import (
	"slices"
	"sort"
)

// journal holds the events of a session, with the deltas packed. Its slices are
// only ever appended to or replaced, so parts of them can be handed out.
type journal struct {
	entries []*Event
	loose   []*Event // the deltas after those, of the block that is arriving
	next    int

	records []*Event          // all but the chunks
	newest  map[string]*Event // the last record of each type

	// unpacked has each event up to the last call of all. JS compares events by
	// their identity, so they are kept.
	unpacked []*Event
}

func (j *journal) add(e *Event) {
	if len(j.loose) > 0 && (len(j.loose) == maxRun || !e.continues(j.loose[0])) {
		j.entries, j.loose = appendPacked(j.entries, j.loose), nil
	}
	j.next = e.Next()
	if e.IsDelta() {
		j.loose = append(j.loose, e)
		return
	}
	j.entries = append(j.entries, e)
	if e.IsRecord() {
		j.records, j.newest[e.Type] = append(j.records, e), e
	}
}

func (j *journal) all() []*Event {
	j.unpacked = appendUnpacked(j.unpacked, j.since(len(j.unpacked)))
	return slices.Clip(j.unpacked)
}

// since returns the entries from event seq on.
func (j *journal) since(seq int) []*Event {
	entries := Since(j.entries, seq)
	if len(entries) == 0 {
		return Since(j.loose, seq)
	}
	if first := entries[0]; first.Seq < seq {
		return slices.Concat(Unpack(first)[seq-first.Seq:], entries[1:], j.loose)
	}
	return append(entries, j.loose...)
}

func (j *journal) at(seq int) *Event {
	if seq < 0 || seq >= j.next {
		return nil
	}
	if seq < len(j.unpacked) {
		return j.unpacked[seq]
	}
	entries := Since(j.entries, seq)
	if len(entries) == 0 {
		return Since(j.loose, seq)[0]
	}
	return Unpack(entries[0])[seq-entries[0].Seq]
}

// Since returns entries without those that end before event seq.
func Since(entries []*Event, seq int) []*Event {
	return slices.Clip(entries[sort.Search(len(entries), func(i int) bool { return entries[i].Next() > seq }):])
}

// IsRecord reports whether an entry is anything but a chunk or a run of them.
func (e *Event) IsRecord() bool { return e.Type != AssistantChunk.Name && !IsPacked(e.Type) }

// EventsSince returns the events of s from number seq on. Unlike [Session.Events],
// it leaves the session packed.
func EventsSince(s Session, seq int) []*Event { return Unpack(EntriesSince(s, seq)...) }

// EntriesSince is [EventsSince] with most deltas left in their [Run].
func EntriesSince(s Session, seq int) []*Event {
	l, ok := s.(*log)
	if !ok {
		return s.SnapshotEvents(seq, nil)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.events.since(seq)
}

// Digest returns what an interface shows of s from event seq on: the records, and
// the chunks that no finished answer repeats yet.
func Digest(s Session, seq int) []*Event {
	records := Since(s.Records(), seq)
	for i, e := range slices.Backward(records) {
		if e.Type == AssistantMessage.Name {
			return slices.Concat(records[:i], EventsSince(s, e.Seq))
		}
	}
	return EventsSince(s, seq)
}

// Newest returns the last record of this type in s, or nil. Its cost does not
// depend on the length of a session in this process.
func (t Type[T]) Newest(s Session) *Event {
	if l, ok := s.(*log); ok {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.events.newest[t.Name]
	}
	for _, e := range slices.Backward(s.Records()) {
		if e.Type == t.Name {
			return e
		}
	}
	return nil
}

// Latest is [Type.Last] of the records of s, at the cost of [Type.Newest].
func (t Type[T]) Latest(s Session) (data T, ok bool) {
	e := t.Newest(s)
	if e == nil {
		return data, false
	}
	if data, ok = t.Read(e); ok {
		return data, true
	}
	return t.Last(s.Records())
}
