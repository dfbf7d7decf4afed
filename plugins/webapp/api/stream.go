package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
)

const (
	// frame is the least time between two writes to a stream; what happens
	// meanwhile goes out together.
	frame = 30 * time.Millisecond

	// pageSize is about how many events, chunks apart, a page of a log has.
	pageSize = 500
)

// page is the part of a log from number From up to, but without, Next.
type page struct {
	From   int              `json:"from"`
	Next   int              `json:"next"`
	Events []*session.Event `json:"events"`
}

// pageOf leaves out the chunks of finished answers, which their messages repeat.
// It takes the events from number from on.
func (s *server) pageOf(ctx context.Context, events []*session.Event, from int) page {
	p, finished := page{from, from, []*session.Event{}}, false
	for _, e := range slices.Backward(session.Since(events, from)) {
		p.Next = max(p.Next, e.Next())
		finished = finished || e.Type == session.AssistantMessage.Name
		if !finished || e.Type != session.AssistantChunk.Name {
			p.Events = append(p.Events, s.scrubbed(ctx, e))
		}
	}
	slices.Reverse(p.Events)
	return p
}

// pageStart returns where the last page of log begins. That is never inside a step.
func pageStart(log []*session.Event) int {
	count := 0
	for _, e := range slices.Backward(log) {
		if e.Type != session.AssistantChunk.Name {
			count++
		}
		if count >= pageSize && e.Type == session.StepStart.Name {
			return e.Seq
		}
	}
	return 0
}

func (s *server) earlierEvents(r *http.Request) (page, error) {
	log, err := s.read(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	before, err := number(r, "before", len(log.Events))
	if before = min(before, len(log.Events)); err != nil || r.FormValue("all") == "true" {
		return s.pageOf(r.Context(), log.Events[:before], 0), err
	}
	return s.pageOf(r.Context(), log.Events[:before], pageStart(log.Events[:before])), nil
}

// follower is one client's place in everything that it follows.
type follower struct {
	*server
	w http.ResponseWriter

	counts map[topic]int
	id     string          // of the session, if any
	next   int             // the first event that the client lacks; negative if it has none
	held   session.Session // kept after it closes, for its last events
	log    session.Stored  // only the records, if it was open
	end    int             // of that log
	stored *reading        // as last read from its file
	state  []byte          // as last sent
}

// stream sends server-sent events until the client leaves.
func (s *server) stream(w http.ResponseWriter, r *http.Request) {
	next, err := number(r, "from", -1)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	f := &follower{server: s, w: w, id: r.FormValue("session"), next: next}
	pace := time.NewTicker(frame)
	defer pace.Stop()
	for {
		counts, newer := s.changes.read()
		f.catchUp(r.Context(), counts)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-newer:
			<-pace.C
		case <-r.Context().Done():
			return
		}
	}
}

func (f *follower) catchUp(ctx context.Context, counts map[topic]int) {
	first, changed := f.counts == nil, []topic{}
	for t, count := range counts {
		if !first && count != f.counts[t] {
			changed = append(changed, t)
		}
	}
	if f.counts = counts; first {
		f.send("ready", none{})
	} else if len(changed) > 0 {
		f.send("changed", changed)
	}
	if f.id == "" || !first && len(changed) == 0 && f.held == nil && f.open(f.id) == nil { // it is another session that has grown
		return
	}
	events, err := f.refresh(ctx, first || slices.Contains(changed, topicSessions))
	if err != nil {
		f.send("failure", failure{cordis.Message(err), cordis.Code(err)})
		f.id = ""
		return
	}
	if f.lost() {
		f.send("reset", f.pageOf(ctx, events, pageStart(events)))
	} else if f.next < f.end {
		f.send("events", f.pageOf(ctx, events, f.next))
	}
	f.next = f.end
	if state, _ := json.Marshal(f.stateOf(ctx, f.log)); !bytes.Equal(state, f.state) {
		f.state = state
		f.send("state", json.RawMessage(state))
	}
}

// lost reports whether the client has no events, or some that a crash took from the log.
func (f *follower) lost() bool { return f.next < 0 || f.next > f.end }

// refresh brings f.log up to date, and returns at least the events that the client
// lacks. A stored session is read only if it is stale.
func (f *follower) refresh(ctx context.Context, stale bool) (events []*session.Event, err error) {
	open := f.open(f.id)
	held := cmp.Or(open, f.held)
	if f.held = open; held == nil {
		if stale {
			if f.stored, err = f.read(ctx, f.id); err != nil {
				return nil, err
			}
			f.log, f.end = f.stored.Stored, len(f.stored.Events)
		}
		return f.log.Events, nil
	}
	from := f.next
	f.stored = nil
	if f.end = held.Seq(); f.lost() {
		from = 0
	}
	if events = session.Digest(held, from); len(events) > 0 {
		f.end = events[len(events)-1].Next()
	}
	f.log = session.Stored{Meta: held.Header(), Events: held.Records()}
	return events, nil
}

func (f *follower) send(name string, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		f.send("failure", failure{Error: err.Error()})
		return
	}
	fmt.Fprintf(f.w, "event: %s\ndata: %s\n\n", name, data)
}
