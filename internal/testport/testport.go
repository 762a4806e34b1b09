// Package testport finds a loopback port for a server that a test starts, and may restart.
package testport

import (
	"net"
	"testing"
)

// Reserve returns a port on 127.0.0.1 that the system gives to no other socket until the test
// ends. A server can still listen on it by number, if it sets SO_REUSEADDR as servers do.
//
// An open connection to the port holds it. A port that was merely found free could be taken
// by any new connection, or by another test's server.
func Reserve(tb testing.TB) int {
	tb.Helper()
	hold := func(conn net.Conn, err error) {
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { _ = conn.Close() })
	}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer ln.Close()
	hold(net.Dial("tcp", ln.Addr().String()))
	hold(ln.Accept())
	return ln.Addr().(*net.TCPAddr).Port
}
