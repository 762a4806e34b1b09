package gate

// A list is requests in order, linked through them.
type list struct{ first, last *Place }

type link struct{ prev, next *Place }

// A waiting request is in two lists, and has a link for each.
const (
	inLine  = iota // its class's
	inGroup        // its lender's askers, or else the gate's strangers
)

// insert puts p at the end, or at the front.
func (l *list) insert(by int, p *Place, front bool) {
	switch {
	case l.first == nil:
		l.first, l.last = p, p
	case front:
		p.links[by].next, l.first.links[by].prev = l.first, p
		l.first = p
	default:
		p.links[by].prev, l.last.links[by].next = l.last, p
		l.last = p
	}
}

func (l *list) remove(by int, p *Place) {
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
func (l *list) onlyFor(u *User) bool {
	return l.first == nil || l.first == l.last && l.first.User == u && !l.first.Single
}
