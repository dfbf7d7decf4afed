package named

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"dsh.local/plugins/skills/library"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/shape"
)

// record is a definition, and its object in the file with whatever else that has.
type record struct {
	Agent
	stored library.Object
}

// keys returns the keys of an [Agent].
func keys() (names []string) {
	for _, field := range shape.StructOf(reflect.TypeFor[Agent]()).Fields {
		names = append(names, field.Name)
	}
	return names
}

func decode(stored library.Object) Agent {
	var a Agent
	data, _ := json.Marshal(stored) // it came from JSON
	err := json.Unmarshal(data, &a)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("its %s cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	// An allowlist under another key would be ignored, and the agent get every tool.
	for key := range stored {
		if lower := strings.ToLower(key); lower != "tools" && (strings.Contains(lower, "tool") || strings.Contains(lower, "allow")) {
			err = fmt.Errorf("its key %q is unknown; the allowlist goes under \"tools\"", key)
		}
	}
	if a.ID, a.Problem = cmp.Or(a.ID, a.Name), ""; cmp.Or(err, a.check()) != nil {
		a.Problem = cmp.Or(err, a.check()).Error()
	}
	return a
}

// records returns the file's definitions in their order.
func (s *service) records(content library.Object) ([]record, error) {
	var objects []library.Object
	if content.Get("agents", &objects) != nil {
		return nil, fmt.Errorf("%s: agents must be a list of objects", s.file)
	}
	var records []record
	names, ids := map[string]bool{}, map[string]bool{}
	for i, stored := range objects {
		a := decode(stored)
		if names[strings.ToLower(a.Name)] {
			a.Problem = "an earlier agent has the same name"
		}
		for a.ID == "" || ids[a.ID] {
			a.ID = fmt.Sprintf("%s#%d", a.ID, i)
		}
		names[strings.ToLower(a.Name)], ids[a.ID] = true, true
		records = append(records, record{a, stored})
	}
	return arranged(records, content.Order(idsOf(records))), nil
}

func indexOf(records []record, id string) int {
	return slices.IndexFunc(records, func(r record) bool { return r.ID == id })
}

func idsOf(records []record) []string {
	ids := make([]string, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	return ids
}

func arranged(records []record, ids []string) (ordered []record) {
	byID := map[string]record{}
	for _, r := range records {
		byID[r.ID] = r
	}
	for _, id := range ids {
		ordered = append(ordered, byID[id])
	}
	return ordered
}

func (s *service) List(context.Context) ([]Agent, error) {
	content, err := s.file.Read()
	if err != nil {
		return nil, err
	}
	records, err := s.records(content)
	var agents []Agent
	for _, r := range records {
		agents = append(agents, r.Agent)
	}
	return agents, err
}

func (s *service) Resolve(ctx context.Context, name string) (Agent, error) {
	all, err := s.List(ctx)
	if err != nil {
		return Agent{}, err
	}
	return resolve(all, name)
}

// edit changes the file, and makes the result callable before it returns.
func (s *service) edit(ctx context.Context, change func([]record) ([]record, error)) error {
	err := s.file.Edit(ctx, func(content library.Object) error {
		records, err := s.records(content)
		if err == nil {
			records, err = change(records)
		}
		objects := []library.Object{}
		for _, r := range records {
			object := library.Object{}
			maps.Copy(object, r.stored)
			object.Set("id", r.ID)
			delete(object, "order") // rank has replaced it
			objects = append(objects, object)
		}
		content.Set("agents", objects)
		content.Set("rank", idsOf(records))
		return err
	})
	if err == nil {
		s.refresh(ctx)
	}
	return err
}

func (s *service) Save(ctx context.Context, a Agent) (Agent, error) {
	if err := a.check(); err != nil {
		return Agent{}, fmt.Errorf("the agent is not saved: %w", err)
	}
	isNew := a.ID == ""
	a.ID, a.Problem = cmp.Or(a.ID, uuid.NewString()), ""
	return a, s.edit(ctx, func(records []record) ([]record, error) {
		if slices.ContainsFunc(records, func(r record) bool { return r.ID != a.ID && strings.EqualFold(r.Name, a.Name) }) {
			return nil, cordis.Errorf(CodeDuplicate, "there is an agent %s already; edit it, or choose another name", a.Name)
		}
		if isNew {
			records = append(records, record{Agent: a, stored: library.Object{}})
		}
		i := indexOf(records, a.ID)
		if i < 0 {
			return nil, cordis.Errorf(CodeUnknown, "agent %s has been removed", a.Name)
		}
		ours := keys()
		maps.DeleteFunc(records[i].stored, func(key string, _ json.RawMessage) bool {
			return slices.ContainsFunc(ours, func(own string) bool { return strings.EqualFold(own, key) })
		})
		data, err := json.Marshal(a)
		return records, errors.Join(err, json.Unmarshal(data, &records[i].stored))
	})
}

func (s *service) Delete(ctx context.Context, id string) error {
	return s.edit(ctx, func(records []record) ([]record, error) {
		i := indexOf(records, id)
		if i < 0 {
			return nil, cordis.Errorf(CodeUnknown, "there is no agent with the id %q", id)
		}
		return slices.Delete(records, i, i+1), nil
	})
}

func (s *service) Arrange(ctx context.Context, ids []string) error {
	return s.edit(ctx, func(records []record) ([]record, error) {
		if err := library.CheckOrder(ids, idsOf(records)); err != nil {
			return nil, err
		}
		return arranged(records, ids), nil
	})
}
