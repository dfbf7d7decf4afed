// Package network is node:net, node:tls and node:dns.
package network

import (
	"context"
	_ "embed" // for the JS half
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"time"

	"dsh.local/runtime/js/engine"
	"dsh.local/runtime/js/node/internal/interop"
	"dsh.local/runtime/js/node/internal/op"
)

var (
	//go:embed net.js
	netJS string
	//go:embed socket.js
	socketJS string
	//go:embed server.js
	serverJS string
	//go:embed tls.js
	tlsJS string
	//go:embed dns.js
	dnsJS string
)

// Area returns the modules.
func Area(route *Route) interop.Area {
	return interop.Area{Modules: map[string]engine.Module{
		"node:net": op.Module(netJS, func() op.Table { return op.Table{"family": family, "span": span} }),
		"internal/net/socket": op.Module(socketJS, func() op.Table {
			return op.Table{"dial": dial, "tunnel": route.tunnel, "tryWrite": tryWrite, "closeWrite": closeWrite, "interrupt": interrupt, "keepAlive": keepAlive}
		}),
		"internal/net/server": op.Module(serverJS, func() op.Table { return op.Table{"listen": listen, "accept": accept} }),
		"node:tls":            op.Module(tlsJS, func() op.Table { return op.Table{"secure": secure, "check": checkTLS, "roots": route.Roots} }),
		"node:dns":            op.Module(dnsJS, resolver),
		"node:dns/promises":   interop.Member("node:dns", "promises"),
	}}
}

// Address is one end of a connection, as Node gives it. A Unix socket has none.
type Address struct {
	Address string
	Family  string
	Port    int
}

// AddressOf returns nil unless text is an IP address and a port.
func AddressOf(text string) any {
	parsed, err := netip.ParseAddrPort(text)
	if err != nil {
		return nil
	}
	if parsed.Addr().Is4() {
		return Address{parsed.Addr().String(), "IPv4", int(parsed.Port())}
	}
	return Address{parsed.Addr().String(), "IPv6", int(parsed.Port())}
}

// Connection is what a net.Socket is made from.
type Connection struct {
	Handle        *op.Handle
	Local, Remote any
}

// Adopt makes conn the realm's.
func Adopt(realm *engine.Realm, conn net.Conn) Connection {
	return Connection{op.Own(realm, conn), AddressOf(conn.LocalAddr().String()), AddressOf(conn.RemoteAddr().String())}
}

func dial(ctx context.Context, realm *engine.Realm, network, address string) (Connection, error) {
	conn, err := op.Dial(0)(ctx, network, address)
	if err != nil {
		return Connection{}, err
	}
	return Adopt(realm, conn), nil
}

// closeWrite leaves it to the next read to report a broken connection.
func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}

// interrupt fails the read that is under way, so that TLS can take over.
func interrupt(conn net.Conn) { _ = conn.SetReadDeadline(time.Unix(1, 0)) }

func keepAlive(conn net.Conn, enable bool, idleMilliseconds int) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: enable, Idle: time.Duration(idleMilliseconds) * time.Millisecond})
	}
}

type listening struct {
	Handle  *op.Handle
	Address any
}

func listen(realm *engine.Realm, network, address string) (listening, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return listening{}, op.Network(err)
	}
	return listening{op.Own(realm, listener), AddressOf(listener.Addr().String())}, nil
}

// accept returns nil once the listener is closed.
func accept(realm *engine.Realm, listener net.Listener) (any, error) {
	conn, err := listener.Accept()
	if errors.Is(err, net.ErrClosed) {
		return nil, nil
	}
	if err != nil {
		return nil, op.Network(err)
	}
	return Adopt(realm, conn), nil
}

// family is net.isIP.
func family(text string) int {
	switch address, _ := netip.ParseAddr(text); {
	case address.Is4():
		return 4
	case address.Is6():
		return 6
	default:
		return 0
	}
}

// span returns the first and last address of a subnet as texts that compare as the
// addresses do. IPv4 is mapped into IPv6. The address must be valid.
func span(text string, bits int) [2]string {
	address, _ := netip.ParseAddr(text)
	first, last := address.As16(), address.As16()
	for i := range address.BitLen() - bits {
		first[15-i/8] &^= 1 << (i % 8)
		last[15-i/8] |= 1 << (i % 8)
	}
	return [2]string{hex.EncodeToString(first[:]), hex.EncodeToString(last[:])}
}
