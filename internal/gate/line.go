package gate

// A line is a list of requests, linked through them. It is as long as the number
// of goroutines and calls that wait, so it needs no bound of its own.
type line struct{ first, last *Place }

type link struct{ prev, next *Place }

// A waiting request is in two lines, and has a link for each.
const (
	inLine  = iota // the gate's
	inGroup        // its lender's askers, or else the gate's strangers
)

// insert puts p before next, or at the end if that is nil.
func (l *line) insert(by int, p, next *Place) {
	prev := l.last
	if next == nil {
		l.last = p
	} else {
		prev, next.links[by].prev = next.links[by].prev, p
	}
	if p.links[by] = (link{prev, next}); prev == nil {
		l.first = p
	} else {
		prev.links[by].next = p
	}
}

func (l *line) remove(by int, p *Place) {
	prev, next := p.links[by].prev, p.links[by].next
	if prev == nil {
		l.first = next
	} else {
		prev.links[by].next = next
	}
	if next == nil {
		l.last = prev
	} else {
		next.links[by].prev = prev
	}
	p.links[by] = link{}
}

// onlyFor reports whether l is empty, or has just u's request for another worker.
func (l *line) onlyFor(u *User) bool {
	return l.first == nil || l.first == l.last && l.first.User == u && !l.first.Single
}
