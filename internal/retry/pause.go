package retry

import (
	"maps"
	"time"
)

// An Account is those callers of a limiter whom the downstream can tell to wait apart from the
// others, as it can the users of one token. Most callers have the zero Account.
type Account uint64

// everyone is the Account under which a wait for all callers is kept.
const everyone = ^Account(0)

// A pause is a wait that the downstream has asked for.
type pause struct {
	asked, until time.Duration
	tried        time.Duration // when it was asked for, or a try last started in spite of it
	refusal      error
}

type pauses struct {
	byAccount map[Account]*pause
	lastEnd   time.Duration // no pause lasts beyond this
	tidyAt    int           // so many entries are worth a search for those that have ended
}

func (s *pauses) add(now, wait time.Duration, a Account, refusal error) {
	if s.byAccount == nil {
		s.byAccount = map[Account]*pause{}
	}
	if len(s.byAccount) >= s.tidyAt {
		maps.DeleteFunc(s.byAccount, func(_ Account, p *pause) bool { return p.until <= now })
		s.tidyAt = 2*len(s.byAccount) + 1
	}
	until := max(now+wait, s.of(a, a).until)
	s.byAccount[a], s.lastEnd = &pause{now, until, now, refusal}, max(s.lastEnd, until)
}

// none is a pause that is over. Nothing changes it.
var none pause

// of returns the longer pause of two accounts.
func (s *pauses) of(a, b Account) *pause {
	longer := &none
	for _, account := range [...]Account{a, b} {
		if p := s.byAccount[account]; p != nil && p.until > longer.until {
			longer = p
		}
	}
	return longer
}

func (s *pauses) tried(now time.Duration, a Account) {
	if p := s.of(a, everyone); now < p.until {
		p.tried = now
	}
}

// lift ends a pause during which a try has started, and then succeeded.
func (s *pauses) lift(start time.Duration, a Account) {
	if p := s.of(a, everyone); p.asked < start && start < p.until {
		p.until = start
	}
}

// PausedUntil is the end of the last wait that the downstream has asked of the zero Account.
func (d *Downstream) PausedUntil() time.Duration {
	if d.trouble == nil {
		return 0
	}
	return d.trouble.of(0, everyone).until
}
