package gobuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/loader"
	"dsh.local/runtime/remote/supervisor"
)

// The prefixes of a row's name. What follows is a path, from the row's folder.
const (
	PackagePrefix    = "go:"   // a package to build
	ExecutablePrefix = "exec:" // an executable that is already built
)

// Source is the [loader.Source] of plugins that run as child processes.
type Source struct {
	Root    *cordis.Context
	Builder *Builder           // nil if there is nowhere to build
	Process supervisor.Options // Name and Executable are filled in for each row
}

// Owns reports whether the name has one of the prefixes.
func (*Source) Owns(request loader.Request) bool {
	return strings.HasPrefix(request.Name, PackagePrefix) || strings.HasPrefix(request.Name, ExecutablePrefix)
}

// Prepare builds the plugin, unless it is built.
func (s *Source) Prepare(ctx context.Context, request loader.Request) (*loader.Code, error) {
	prefix, path, _ := strings.Cut(request.Name, ":")
	if !filepath.IsAbs(path) {
		path = filepath.Join(request.Dir, path)
	}
	built, err := s.executable(ctx, prefix+":", path)
	if err != nil && strings.Contains(err.Error(), "\n") { // a row's failure has one line in the log
		err = errors.New(strings.NewReplacer("\n\t", " ", "\n", "; ").Replace(err.Error()))
	}

	options := s.Process
	options.Name, options.Executable = request.ID, built.Path
	return &loader.Code{Files: built.Inputs, Digest: built.Digest, Load: func(ctx context.Context) (*cordis.Plugin, func(), error) {
		return supervisor.Load(ctx, s.Root, options)
	}}, err
}

func (s *Source) executable(ctx context.Context, prefix, path string) (Executable, error) {
	missing := Executable{Inputs: []string{path}}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return missing, err
	}
	if prefix == PackagePrefix {
		if s.Builder == nil {
			return missing, errors.New("a host without a home has nowhere to build a Go plugin; compile it in instead")
		}
		return s.Builder.Build(ctx, resolved)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return missing, err
	}
	return Executable{Path: resolved, Digest: hash(fmt.Appendln(nil, resolved, info.Size(), info.ModTime().UnixNano())), Inputs: missing.Inputs}, nil
}
