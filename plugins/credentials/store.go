package credentials

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/logs"
	"dsh.local/runtime/yamldoc"
)

// Plugin provides the service.
var Plugin = cordis.Define("credentials", func(c *cordis.Context, location yamldoc.Location) (err error) {
	s := &store{c: c, launch: home.Key.Get(c)}
	s.file, err = yamldoc.Open(c, location, yamldoc.Options{
		Name:     ".credentials.yaml",
		LockWait: 30 * time.Second, // a holder may be refreshing a token over the network
		Check:    check,
		Changed:  s.changed,
	})
	if err != nil {
		return err
	}
	s.conceal(s.file.Data())
	return Key.Provide(c, s)
}, cordis.Inject(home.Key))

type store struct {
	c      *cordis.Context
	launch *home.Launch
	file   *yamldoc.File
}

// Path returns where the store is, or "". The sandbox hides that file.
func (s *store) Path() string { return s.file.Path() }

func (s *store) Resolve(_ context.Context, ref string) (*Secret, error) {
	if inherited, _ := s.launch.Lookup(ref, home.SourceProcess); inherited.Value != "" {
		return &Secret{Value: inherited.Value, Source: "env"}, nil
	}
	if stored, ok := document(s.file.Data()).refs()[ref].(string); ok {
		return &Secret{Value: stored, Source: "file"}, nil
	}
	for _, source := range []string{home.SourceUser, home.SourceProject} {
		if found, _ := s.launch.Lookup(ref, source); found.Value != "" {
			return &Secret{Value: found.Value, Source: source}, nil
		}
	}
	return nil, nil
}

func (s *store) Describe(ctx context.Context, ref string) (Info, error) {
	secret, err := s.Resolve(ctx, ref)
	if secret == nil {
		return Info{Writable: true}, err
	}
	return Info{Configured: true, Source: secret.Source, Writable: secret.Source != "env"}, nil
}

func (s *store) Set(ctx context.Context, ref, value string) error {
	return s.editRef(ctx, ref, func(d document) { d.set(refs, ref, value) })
}

func (s *store) Unset(ctx context.Context, ref string) error {
	return s.editRef(ctx, ref, func(d document) { delete(d.refs(), ref) })
}

func (s *store) editRef(ctx context.Context, ref string, edit func(document)) error {
	if info, _ := s.Describe(ctx, ref); !info.Writable {
		return fmt.Errorf("%s comes from the environment, which would hide a stored one; unset it there first", ref)
	}
	return s.file.Edit(ctx, func(data map[string]any) error {
		edit(data)
		return nil
	})
}

func (s *store) ReadRecord(_ context.Context, key string) (*Record, error) {
	return document(s.file.Data()).record(key)
}

func (s *store) DescribeRecord(ctx context.Context, key string) (Info, error) {
	record, err := s.ReadRecord(ctx, key)
	if record == nil {
		return Info{Writable: true}, err
	}
	return Info{Configured: true, Kind: record.Kind, Writable: true}, nil
}

func (s *store) ListRecords(context.Context) (entries []RecordEntry, err error) {
	d := document(s.file.Data())
	for _, key := range slices.Sorted(maps.Keys(d.records())) {
		record, err := d.record(key)
		if err != nil {
			return nil, err
		}
		entries = append(entries, RecordEntry{Key: key, Kind: record.Kind})
	}
	return entries, nil
}

func (s *store) ModifyRecord(ctx context.Context, key string, change func(context.Context, *Record) (*Record, error)) (record *Record, err error) {
	err = s.file.Edit(ctx, func(data map[string]any) error {
		return cordis.Protect(func() (err error) {
			if record, err = document(data).record(key); err != nil {
				return err
			}
			next, err := change(ctx, record)
			if next != nil {
				record = next
				document(data).set(records, key, next)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return record, nil
}

func (s *store) DeleteRecord(ctx context.Context, key string) error {
	return s.file.Edit(ctx, func(data map[string]any) error {
		delete(document(data).records(), key)
		return nil
	})
}

func (s *store) changed(ctx context.Context, change yamldoc.Change) {
	before, after := document(change.Before), document(change.After)
	s.conceal(after)
	for _, ref := range differing(before.refs(), after.refs()) {
		ReferenceUpdated.Emit(ctx, s.c, ref)
		Updated.Emit(ctx, s.c, ref)
	}
	for _, key := range differing(before.records(), after.records()) {
		RecordUpdated.Emit(ctx, s.c, key)
	}
}

// conceal keeps the stored secrets out of the log. The host has told it of those
// in the environment.
func (s *store) conceal(d document) {
	if log, ok := logs.Key.Lookup(s.c); ok {
		log.Conceal(d.secrets()...)
	}
}

func differing(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return reflect.DeepEqual(a[key], b[key]) })
}
