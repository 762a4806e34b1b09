package gate

import (
	"testing"
	"time"

	"github.com/stride-go/stride/internal/expect"
	"github.com/stride-go/stride/internal/sizing"
)

func TestOnlyAPromptLookIsBelievedAtOnce(t *testing.T) {
	for name, tt := range map[string]struct {
		at        time.Duration
		succeeded uint64
		blocked   []bool // what each look finds; only the last convinces
	}{
		"a fan-out":                {promptly / 2, 0, []bool{true}},
		"after many quick tries":   {promptly / 2, sizing.Wave, []bool{true, true, true}},
		"after a long try began":   {2 * promptly, 0, []bool{true, true, true}},
		"after a moment's hold-up": {2 * promptly, 0, []bool{true, true, false, true, true, true}},
	} {
		t.Run(name, func(t *testing.T) {
			l := lookout{prompt: promptly}
			for i, blocked := range tt.blocked {
				expect.Equal(t, "convinced", l.convinced(tt.at, blocked, tt.succeeded), i == len(tt.blocked)-1)
			}
		})
	}
}
