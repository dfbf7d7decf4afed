// Package jsonrpc speaks JSON-RPC 2.0 with one message to a line. Requests are
// handed over in the order they came, and are answered whenever the handler likes.
package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// MaxLine is the size of the largest message that is read.
const MaxLine = 64 << 20

// The standard codes of an [Error].
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Error is a failed request's answer.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(code int, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Peer is our end of a connection. It is safe for concurrent use.
type Peer struct {
	broken context.Context // ends with Serve, or when a message could not be sent
	fail   context.CancelCauseFunc

	writing sync.Mutex
	out     *json.Encoder

	mu      sync.Mutex
	serial  int
	waiting map[string]chan message
}

// New returns a peer that writes to out.
func New(out io.Writer) *Peer {
	p := &Peer{out: json.NewEncoder(out), waiting: map[string]chan message{}}
	p.broken, p.fail = context.WithCancelCause(context.Background())
	return p
}

// Serve reads in until it or ctx ends, or a write fails. Nothing is read while
// handle runs, so it leaves long work to a goroutine.
func (p *Peer) Serve(ctx context.Context, in io.Reader, handle func(*Request)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.fail(errors.New("the connection has ended"))
	scanner, lines := bufio.NewScanner(in), make(chan []byte)
	scanner.Buffer(nil, MaxLine)
	go func() { // a read cannot be interrupted
		defer close(lines)
		for ctx.Err() == nil && scanner.Scan() {
			select {
			case lines <- bytes.Clone(bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))):
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.broken.Done():
			return context.Cause(p.broken)
		case line, open := <-lines:
			switch {
			case !open && errors.Is(scanner.Err(), bufio.ErrTooLong):
				return fmt.Errorf("a message may hold %d MiB", MaxLine>>20)
			case !open:
				return scanner.Err()
			case len(line) > 0 && ctx.Err() == nil:
				p.receive(line, handle)
			}
		}
	}
}

func (p *Peer) receive(line []byte, handle func(*Request)) {
	var m message
	null := json.RawMessage("null")
	switch err := json.Unmarshal(line, &m); {
	case errors.As(err, new(*json.SyntaxError)):
		p.send(message{ID: null, Error: &Error{ParseError, "the line is not JSON: " + err.Error()}})
	case err != nil || m.Method == "" && m.ID == nil:
		p.send(message{ID: null, Error: &Error{InvalidRequest, "the line is no JSON-RPC message"}})
	case m.Method != "":
		handle(&Request{Method: m.Method, params: m.Params, id: m.ID, peer: p})
	default:
		if answer := p.take(string(m.ID)); answer != nil {
			answer <- m
		}
	}
}

func (p *Peer) take(id string) chan message {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := p.waiting[id]
	delete(p.waiting, id)
	return answer
}

func (p *Peer) send(m message) {
	m.Version = "2.0"
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := p.out.Encode(m); err != nil {
		p.fail(err)
	}
}

func (p *Peer) encode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		p.fail(err)
	}
	return encoded
}

// Notify sends a notification. A failure ends [Peer.Serve].
func (p *Peer) Notify(method string, params any) {
	p.send(message{Method: method, Params: p.encode(params)})
}

// Call sends a request, and decodes its answer into result. If ctx ends first, the
// other end is told with $/cancel_request, which it is free to ignore.
func (p *Peer) Call(ctx context.Context, method string, params, result any) error {
	answer := make(chan message, 1)
	p.mu.Lock()
	p.serial++
	id := strconv.Itoa(p.serial)
	p.waiting[id] = answer
	p.mu.Unlock()
	defer p.take(id)

	p.send(message{ID: json.RawMessage(id), Method: method, Params: p.encode(params)})
	select {
	case <-ctx.Done():
		p.Notify("$/cancel_request", map[string]json.RawMessage{"requestId": json.RawMessage(id)})
		return context.Cause(ctx)
	case <-p.broken.Done():
		return context.Cause(p.broken)
	case m := <-answer:
		if m.Error != nil {
			return m.Error
		}
		return json.Unmarshal(m.Result, result)
	}
}

// Request is a request or a notification from the other end.
type Request struct {
	Method     string
	params, id json.RawMessage
	peer       *Peer
}

// Decode reads the parameters into target. Its error has [InvalidParams].
func (r *Request) Decode(target any) error {
	if r.params == nil {
		return nil
	}
	if err := json.Unmarshal(r.params, target); err != nil {
		return Errorf(InvalidParams, "invalid params of %s: %v", r.Method, err)
	}
	return nil
}

// Unknown returns the error for a method that the handler does not have.
func (r *Request) Unknown() error { return Errorf(MethodNotFound, "unknown method %q", r.Method) }

// Reply answers with err, or if that is nil with result. A notification gets nothing.
func (r *Request) Reply(result any, err error) {
	switch {
	case r.id == nil:
	case err == nil:
		r.peer.send(message{ID: r.id, Result: r.peer.encode(result)})
	default:
		code := InternalError
		if coded, ok := errors.AsType[*Error](err); ok {
			code = coded.Code
		}
		r.peer.send(message{ID: r.id, Error: &Error{code, err.Error()}})
	}
}
