package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A gate, an approval prompt and the tool each read a call's arguments with a
// parser of their own. Parsers differ on a name that is repeated, and encoding/json
// also takes "COMMAND" for "command". Such arguments could show a gate or the user
// one thing and have the tool do another, so they never get that far.

// maxArgumentBytes is the size of the largest arguments.
const maxArgumentBytes = 64 << 20

// checkJSON says why arguments are not one JSON value with one meaning.
func checkJSON(arguments []byte) error {
	switch {
	case len(arguments) > maxArgumentBytes:
		return fmt.Errorf("they are larger than %d MiB", maxArgumentBytes>>20)
	case jsontext.Value(arguments).IsValid(jsontext.AllowInvalidUTF8(true)):
		return nil
	}
	if err := json.Unmarshal(arguments, new(json.RawMessage)); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return fmt.Errorf("%w; give each name once", jsontext.ErrDuplicateName)
}

// checkCase refuses a name that differs only in case from a parameter beside it.
// Two that tool declares are two parameters, and two that it does not are data, as
// in a map of environment variables.
func checkCase(arguments []byte, tool *registered) error {
	if tool == nil {
		return nil
	}
	declared := sync.OnceValue(func() []string { return namesIn(gjson.GetBytes(tool.Parameters, "properties")) })
	seen := map[string]string{}
	for _, name := range namesIn(gjson.ParseBytes(arguments)) {
		folded := strings.ToLower(strings.ToUpper(name))
		if twin, ok := seen[folded]; ok && slices.Contains(declared(), name) != slices.Contains(declared(), twin) {
			return fmt.Errorf("%.100q and %.100q differ only in case; give one of them", twin, name)
		}
		seen[folded] = name
	}
	return nil
}

func namesIn(object gjson.Result) (names []string) {
	if object.IsObject() {
		for name := range object.ForEach {
			names = append(names, name.Str)
		}
	}
	return names
}
