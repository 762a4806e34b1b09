//go:build unix

package gate_test

import (
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride-go/stride/internal/gate"
)

func TestDefaultLimitLeavesRoomForOpenFiles(t *testing.T) {
	var old syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &old); err != nil {
		t.Fatal(err)
	}
	const files = 80
	setLimit := func(limit syscall.Rlimit) {
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
			t.Fatal(err)
		}
	}
	usual := gate.Ceiling()
	setLimit(syscall.Rlimit{Cur: files, Max: old.Max})
	synctest.Test(t, func(t *testing.T) {
		g := new(gate.Gate)
		for range 2 * usual {
			enter(t.Context(), g)
		}
		time.Sleep(24 * time.Hour)
		if 2*g.Limit() >= files || 4*g.Limit() < files {
			t.Errorf("the limit is %d, where %d files may be open", g.Limit(), files)
		}
	})
	setLimit(old)
	if gate.Ceiling() != usual {
		t.Errorf("afterwards the ceiling is %d, want %d", gate.Ceiling(), usual)
	}
}
