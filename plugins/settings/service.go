package settings

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/logs"
	"dsh.local/runtime/secret"
	"dsh.local/runtime/yamldoc"
)

// Plugin provides the service from settings.yaml in the dsh home.
var Plugin = cordis.Define("settings", func(c *cordis.Context, location yamldoc.Location) (err error) {
	s := &service{c: c, namespaces: cordis.NewRegistry[*namespace]("settings namespace", nil)}
	s.file, err = yamldoc.Open(c, location, yamldoc.Options{Name: "settings.yaml", LockWait: 2 * time.Second, Changed: s.changed})
	if err != nil {
		return err
	}
	s.conceal(s.file.Data())
	return Key.Provide(c, s)
}, cordis.Inject(home.Key))

// conceal keeps the secrets of the file out of the log.
func (s *service) conceal(data map[string]any) {
	if log, ok := logs.Key.Lookup(s.c); ok {
		log.Conceal(secret.InData("", data)...)
	}
}

type service struct {
	c          *cordis.Context
	file       *yamldoc.File
	namespaces *cordis.Registry[*namespace]
	refused    sync.Map // namespace to the *cordis.Fiber that last found its section invalid
}

func (s *service) Writable() bool { return true }

func (s *service) DocumentPath() (string, bool) { return s.file.Path(), s.file.Path() != "" }

func (s *service) Register(c *cordis.Context, ns string, schema Schema, options Options) (Scope, error) {
	if !yamldoc.IsSlug(ns) {
		return nil, fmt.Errorf("settings namespace %q must match [a-z][a-z0-9-]*", ns)
	}
	if schema.Call == nil {
		return nil, fmt.Errorf("settings namespace %q needs a schema", ns)
	}
	n := &namespace{s: s, owner: c, name: ns, schema: schema, options: options}
	section := s.file.Data()[ns]
	value, err := n.resolve(c, section)
	if err != nil {
		s.refused.Store(ns, c.Fiber())
		return nil, err
	}
	n.state.Store(&state{section: section, value: value})

	// The file is one for all agents, so a namespace has no scope.
	entry, err := s.namespaces.Add(s.c, ns, n)
	if other := s.find(ns); err != nil && other != nil {
		err = &cordis.DuplicateError{Kind: "settings namespace", Name: ns, First: other.owner.Fiber().Owner(), Second: c.Fiber().Owner()}
	}
	if err != nil {
		return nil, err
	}
	c.Defer("settings "+ns, func(ctx context.Context) error { return entry.Dispose(ctx) })
	n.refresh(c, "provider") // the file may have changed meanwhile
	return n, nil
}

func (s *service) find(ns string) *namespace {
	if entry := s.namespaces.Get(s.c.Scope(), ns); entry != nil {
		return entry.Value
	}
	return nil
}

func (s *service) Get(ns string) any {
	if n := s.find(ns); n != nil {
		return n.state.Load().value
	}
	return nil
}

func (s *service) changed(ctx context.Context, change yamldoc.Change) {
	s.conceal(change.After)
	source := "update"
	if change.External {
		source = "provider"
	}
	for _, entry := range s.namespaces.All(s.c.Scope()) {
		if !reflect.DeepEqual(change.Before[entry.Name], change.After[entry.Name]) {
			entry.Value.refresh(ctx, source)
		}
	}
	for ns, fiber := range s.refused.Range {
		if ns := ns.(string); !reflect.DeepEqual(change.Before[ns], change.After[ns]) && s.refused.CompareAndDelete(ns, fiber) {
			retry(fiber.(*cordis.Fiber))
		}
	}
}

// retry restarts the plugin that a refusal failed, which may be an ancestor of f.
func retry(f *cordis.Fiber) {
	for ; f.Parent() != nil; f = f.Parent().Fiber() {
		if f.Err() != nil {
			f.Restart()
		}
	}
}

func (s *service) Describe(ctx cordis.Inline, options DescribeOptions) ([]Descriptor, error) {
	var all []Descriptor
	for _, entry := range s.namespaces.All(s.c.Scope()) {
		n, now := entry.Value, entry.Value.state.Load()
		d := Descriptor{NS: n.name, Value: now.value, Revision: now.revision, User: now.section, Applies: cmp.Or(n.options.Applies, "live")}
		if n.options.Base != nil {
			d.Base = n.options.Base
		}
		if n.schema.ToJSON != nil {
			err := cordis.Protect(func() (err error) {
				d.Schema, err = n.schema.ToJSON(ctx)
				return err
			})
			if err == nil && options.RedactSecrets {
				err = d.redact()
			}
			if err != nil {
				return nil, fmt.Errorf("settings namespace %q: %w", n.name, err)
			}
		}
		all = append(all, d)
	}
	return all, nil
}

func (s *service) Update(ctx context.Context, ns string, patch map[string]any, revision *int) error {
	return s.write(ctx, ns, revision, func(section map[string]any) (map[string]any, error) { return merge(section, patch) })
}

func (s *service) Replace(ctx context.Context, ns string, section map[string]any, revision *int) error {
	return s.write(ctx, ns, revision, func(map[string]any) (map[string]any, error) { return merge(section) })
}

func (s *service) Mutate(ctx context.Context, ns string, ops []Op, revision *int) error {
	return s.write(ctx, ns, revision, func(section map[string]any) (_ map[string]any, err error) {
		for _, op := range ops {
			if section, err = op.apply(section); err != nil {
				return nil, err
			}
		}
		return merge(section)
	})
}

// write stores what edit makes of the section as it is on disk now, if the
// namespace's owner accepts it.
func (s *service) write(ctx context.Context, ns string, revision *int, edit func(map[string]any) (map[string]any, error)) error {
	n := s.find(ns)
	if n == nil {
		return fmt.Errorf("settings namespace %q is not registered", ns)
	}
	return s.file.Edit(ctx, func(document map[string]any) error {
		if now := n.state.Load(); revision != nil && (*revision != now.revision || !reflect.DeepEqual(now.section, document[ns])) {
			return cordis.Errorf("SETTINGS_CONFLICT", "settings namespace %q has changed since revision %d; read it again", ns, *revision)
		}
		section, _ := document[ns].(map[string]any)
		section, err := edit(section)
		if err != nil {
			return err
		}
		document[ns] = section
		_, err = n.resolve(ctx, section)
		return err
	})
}
