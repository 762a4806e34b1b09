package stridenats

import (
	"errors"
	"sync"
	"time"

	"github.com/stride-go/stride/internal/retry"
)

const (
	// longestPause lets the limiter check a longer wait with one try, in case it was a mistake.
	longestPause = time.Hour
	// mostWaits is as many tries as stride gives an item that is refused among successes. Without a bound,
	// one message that always asks for a wait would pause the worker for ever.
	mostWaits = 9
)

// A pause is the wait that handlers have asked for. Nothing is fetched during it.
type pause struct {
	mu    sync.Mutex
	until time.Time
}

// extend makes the pause last for at least d from now.
func (p *pause) extend(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(min(d, longestPause)); until.After(p.until) {
		p.until = until
	}
}

func (p *pause) left() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(time.Until(p.until), 0)
}

// askedWait is the retryAfter in err, even if stride has already given up on it.
func askedWait(err error) (longest time.Duration) {
	for ; err != nil; err = errors.Unwrap(err) {
		wait, _ := retry.Find(err)
		longest = max(longest, wait)
	}
	return longest
}
