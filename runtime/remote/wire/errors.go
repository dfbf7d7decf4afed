package wire

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/runtime/cordis"
)

// remoteError is an error of the other end's. It is also a reference, so an error
// that merely passes through goes back as itself.
type remoteError struct {
	message, code string
	cancelled     bool

	conn *Conn
	held *held
}

func (e *remoteError) Error() string { return e.message }

func (e *remoteError) ErrorCode() string { return e.code }

func (e *remoteError) Is(target error) bool { return e.cancelled && target == context.Canceled }

func (e *encoder) failure(err error) {
	e.out = append(e.out, '{')
	if theirs, ok := errors.AsType[*remoteError](err); ok && theirs.conn == e.Conn && theirs.message == err.Error() {
		e.number("$back", theirs.held.ref)
	} else {
		e.number("$ref", e.refs.export(reflect.ValueOf(&err).Elem()))
	}
	e.label("message", err.Error())
	e.label("code", cordis.Code(err))
	if errors.Is(err, context.Canceled) {
		e.out = append(e.out, `,"cancelled":true`...)
	}
	e.out = append(e.out, '}')
}

func (c *Conn) decodeError(raw gjson.Result) error {
	r := parseReference(raw)
	if ours := c.refs.exported(r.back); ours.IsValid() {
		if err, ok := reflect.TypeAssert[error](ours); ok {
			return err
		}
	}
	return &remoteError{
		message: strings.Clone(raw.Get("message").Str), code: strings.Clone(raw.Get("code").Str), cancelled: raw.Get("cancelled").Bool(),
		conn: c, held: c.hold(r, r.ref == 0),
	}
}
