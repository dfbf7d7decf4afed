// Package flags is what the dsh command and the profiles' applications share in
// reading a command line.
package flags

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"dsh.local/runtime/suggest"
)

// NewSet returns a set that prints nothing, and lists its flags as they were declared.
func NewSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false
	return set
}

// Explain adds to an error of parsing set the flag that was probably meant, or
// else the advice.
func Explain(err error, set *pflag.FlagSet, advice string) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		set.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		if hint := suggest.Hint("--"+unknown.GetSpecifiedName(), names); hint != "" {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return fmt.Errorf("%w; %s", err, advice)
}
