package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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

// checkCase refuses names that differ only in case, unless tool declares both.
func checkCase(arguments []byte, tool *registered) error {
	declares := func(name string) bool {
		return tool != nil && slices.Contains(namesIn(gjson.GetBytes(tool.Parameters, "properties")), name)
	}
	seen := map[string]string{}
	for _, name := range namesIn(gjson.ParseBytes(arguments)) {
		folded := strings.ToLower(strings.ToUpper(name))
		if twin, ok := seen[folded]; ok && (!declares(name) || !declares(twin)) {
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
