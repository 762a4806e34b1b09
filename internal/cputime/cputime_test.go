package cputime

import (
	"testing"
	"time"
)

func TestTimeAdvancesWithComputation(t *testing.T) {
	for name, used := range map[string]func() time.Duration{"Self": Self, "Total": Total} {
		began, deadline := used(), time.Now().Add(time.Minute)
		for used()-began < 20*time.Millisecond {
			if time.Now().After(deadline) {
				t.Fatalf("%s: a minute of spinning used no processor time", name)
			}
		}
	}
}
