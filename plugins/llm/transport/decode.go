package transport

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"dsh.local/plugins/llm"
)

// Decoder reads the events of one answer, and emits its chunks.
type Decoder interface {
	// Event takes the data of the next event, and reports whether it was the last.
	Event(data []byte) (done bool, err error)

	// End follows the last event, or the end of the stream.
	End() error
}

// Decode runs events through the decoder that start returns.
func Decode(events iter.Seq2[[]byte, error], start func(emit func(llm.Chunk)) Decoder) llm.Stream {
	return func(yield func(llm.Chunk, error) bool) {
		wanted := true
		decoder := start(func(chunk llm.Chunk) { wanted = wanted && yield(chunk, nil) })
		var err error
		for data, failure := range events {
			done := false
			if err = failure; err == nil {
				done, err = decoder.Event(data)
			}
			if done || err != nil || !wanted {
				break
			}
		}
		if err == nil {
			err = decoder.End()
		}
		if wanted && err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

// Count returns the number of tokens at path, or 0 if there is none to believe.
func Count(usage gjson.Result, path string) int {
	if n := usage.Get(path).Num; n > 0 && n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

// Unfinished returns the failure of a stream that never said that it was over.
func Unfinished() error {
	return llm.Failf(llm.CodeStreamClosed, "the stream stopped before the answer was complete")
}

// Empty returns the failure of a stream that held no answer.
func Empty() error { return llm.Failf(llm.CodeEmptyResponse, "the model's answer is empty") }

// EndedEarly returns the failure for a reason to stop that is not known, such as a filter's.
func EndedEarly(reason string) error {
	reason = Excerpt(reason)
	return llm.Failf(cmp.Or(strings.ToUpper(reason), llm.CodeUnknown), "the server ended the answer early: %s", reason)
}
