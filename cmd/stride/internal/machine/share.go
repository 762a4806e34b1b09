package machine

import (
	"runtime"
	"sync"
	"time"

	"github.com/stride-go/stride/internal/cputime"
)

// A trial is long enough for the system to share out the processors many times. The best of
// several counts, so that a moment's other work does not.
const trialTime, trials = 50 * time.Millisecond, 3

// FreeShare is the part of its processors that this process gets when it asks for all.
// It finds out by trying, which works on every system and within a container's quota.
func FreeShare() (share float64) {
	cores := runtime.GOMAXPROCS(0)
	for range trials {
		began, used := time.Now(), cputime.Self()
		var spinning sync.WaitGroup
		for range cores {
			spinning.Go(func() {
				for time.Since(began) < trialTime {
				}
			})
		}
		spinning.Wait()
		share = max(share, float64(cputime.Self()-used)/float64(time.Since(began))/float64(cores))
	}
	return min(share, 1)
}
