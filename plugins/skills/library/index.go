package library

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
	"dsh.local/runtime/yamldoc"
)

// folder is the library's place in the dsh home.
const folder = "agent-skill"

// CodeBadOrder is the code of an arrangement that is no permutation.
const CodeBadOrder = "invalid-arrangement"

// Object is a JSON object whose values have not been read yet.
type Object map[string]json.RawMessage

// Get reads one value, unless it is absent.
func (o Object) Get(key string, value any) error {
	if o[key] == nil {
		return nil
	}
	return json.Unmarshal(o[key], value)
}

// Set stores a value, which must be one that JSON can hold.
func (o Object) Set(key string, value any) { o[key] = encode(value) }

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Order returns keys in the order of the file's rank. Those that it lacks follow
// as they are, and whatever else it holds is ignored.
func (o Object) Order(keys []string) []string {
	place := map[string]int{}
	for i, key := range slices.Backward(o.Rank()) {
		place[key] = i - 1<<30
	}
	ordered := append([]string{}, keys...)
	slices.SortStableFunc(ordered, func(a, b string) int { return place[a] - place[b] })
	return ordered
}

// Rank returns the strings in the file's rank.
func (o Object) Rank() []string {
	var entries []any
	_ = o.Get("rank", &entries) // an order that cannot be read is no order
	rank := []string{}
	for _, entry := range entries {
		if key, ok := entry.(string); ok {
			rank = append(rank, key)
		}
	}
	return rank
}

// CheckOrder refuses an order that has not each of keys once.
func CheckOrder(order, keys []string) error {
	if !slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(keys))) {
		return cordis.Errorf(CodeBadOrder, "an order must name each of the %d entries once; list them again", len(keys))
	}
	return nil
}

// Index is the path of one of the library's JSON files: the bindings of skills, or
// the named agents, each with the order that the user gave them. Other programs
// write these files too, so keys that are not ours are kept. The path is empty in
// a host that reads no ambient files.
type Index string

// IndexIn returns the index of that name.
func IndexIn(launch *home.Launch, name string) Index {
	if launch.Home == "" || launch.UserHome == "" {
		return ""
	}
	return Index(launch.Path(folder, name))
}

// Read returns the content. A file that is missing or blank is empty.
func (f Index) Read() (Object, error) {
	content := Object{}
	if f == "" {
		return content, nil
	}
	data, err := textfile.Read(string(f))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return content, nil
	} else if err != nil {
		return nil, err
	}
	var parsed Object
	if err := json.Unmarshal(data, &parsed); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s:%d: it is not JSON: %w", f, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf(`%s must hold one object, such as {"version": 1}`, f)
	}
	maps.Copy(content, parsed)
	if version := 1.0; content.Get("version", &version) != nil || version != 1 {
		return nil, fmt.Errorf("%s has version %s, and this dsh knows the number 1 alone", f, content["version"])
	}
	return content, nil
}

// Edit changes the file while no other process does. One that cannot be read is
// left as it is.
func (f Index) Edit(ctx context.Context, edit func(Object) error) error {
	if f == "" {
		return errors.New("this host has no home to save in")
	}
	unlock, err := yamldoc.Lock(ctx, string(f), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	content, err := f.Read()
	if err != nil {
		return err
	}
	if err := edit(content); err != nil {
		return err
	}
	content.Set("version", 1)
	delete(content, "order") // rank has replaced it
	return textfile.Write(string(f), encode(content), 0o600)
}
