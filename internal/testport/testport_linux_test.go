package testport

import (
	"net"
	"testing"
)

func TestAReservedPortIsGivenOutOnlyByNumber(t *testing.T) {
	// Without the reservation, dozens of these listeners would get one of the ports.
	const ports, listeners = 100, 5000
	listen := func(port int) int {
		ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			t.Fatal(err)
		}
		defer ln.Close()
		return ln.Addr().(*net.TCPAddr).Port
	}
	reserved := map[int]bool{}
	for range ports {
		reserved[listen(Reserve(t))] = true
	}
	for range listeners {
		if port := listen(0); reserved[port] {
			t.Fatalf("the system gave out port %d", port)
		}
	}
}
