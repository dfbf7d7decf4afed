// Package remote runs a Go plugin as a child process of a host.
//
// The plugin is written as it would be to be compiled in. dsh plugin add supplies
// the main function; an executable that is shipped prebuilt has its own:
//
//	func main() { remote.Serve(myplugin.Plugin) }
//
// Package wire carries the calls, protocol declares them, supervisor is the
// host's end, and gobuild makes the executable.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"reflect"

	"dsh.local/runtime/cordis"
	"dsh.local/runtime/remote/protocol"
	"dsh.local/runtime/remote/wire"
	"dsh.local/runtime/shape"
)

// Serve runs plugin for the host that started this process, and exits when the
// host is done with it or dies.
func Serve(plugin *cordis.Plugin) {
	if err := serve(plugin); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(plugin *cordis.Plugin) error {
	socket, token := os.Getenv(protocol.SocketVariable), os.Getenv(protocol.TokenVariable)
	if socket == "" {
		return fmt.Errorf("this is the dsh plugin %s; install it with dsh plugin add", plugin.Name)
	}
	if err := errors.Join(os.Unsetenv(protocol.SocketVariable), os.Unsetenv(protocol.TokenVariable)); err != nil {
		return err
	}
	stream, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(stream, token); err != nil {
		return err
	}

	l := &link{plugin: plugin, scopes: map[uint64]*cordis.Context{}, needed: map[string]bool{}}
	l.root = cordis.NewLinked(slog.New(slog.NewJSONHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug})), l)
	return wire.New(stream, l, protocol.Hello(l.hello)).Run()
}

func (l *link) hello(context.Context) (protocol.Plugin, error) {
	offer := protocol.Plugin{
		Version: protocol.Version, Name: l.plugin.Name, Inject: l.plugin.Inject,
		Setup: l.setup, EndContext: l.endContext, Ping: func() error { return nil }, Stop: l.root.Close,
	}
	if t := l.plugin.Config; t != nil && t.Kind() == reflect.Struct {
		for _, field := range shape.StructOf(t).Fields {
			offer.ConfigKeys = append(offer.ConfigKeys, field.Name)
		}
	}
	return offer, nil
}

// setup applies the plugin on the root itself, since the process is its fiber.
func (l *link) setup(ctx context.Context, host protocol.Host, config json.RawMessage) error {
	l.host = host
	for _, name := range l.plugin.Inject {
		l.needed[name] = true // the host restarts the process when one of these changes
		if _, err := l.root.Provide(name, nil, hostService{l, name}); err != nil {
			return err
		}
	}
	context.AfterFunc(l.root, func() {
		if err := l.root.Fiber().Err(); err != nil {
			_ = host.Fail(err) // if the host is gone, so is this process in a moment
		}
	})
	defer context.AfterFunc(ctx, func() { _ = l.root.Close(context.WithoutCancel(ctx)) })()

	var raw any
	if config != nil && string(config) != "null" {
		raw = config
	}
	err := cordis.Protect(func() error { return l.plugin.Apply(l.root, raw) })
	return cmp.Or(ctx.Err(), err) // what fails once the tree is closing is not the plugin's fault
}
