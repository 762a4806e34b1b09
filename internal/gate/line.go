package gate

import (
	"container/heap"
	"iter"
)

// A Class is what decides whose turn it is. The highest Priority goes first, then the
// Tenant that holds the fewest places at that priority, and then who has asked first.
type Class struct {
	Priority int
	Tenant   string
}

// A class is the requests and the places of one Class. It exists only while there are some.
type class struct {
	Class
	list
	waiting, running int
	index            int // in line.ranked
}

func (c *class) before(other *class) bool {
	switch {
	case c.Priority != other.Priority:
		return c.Priority > other.Priority
	case c.running != other.running:
		return c.running < other.running
	}
	return c.first.since < other.first.since
}

// A line is the requests that wait for a place. It is as long as the number of
// goroutines and calls that wait, so it needs no bound of its own.
type line struct {
	plain   class // the zero Class, which most gates have alone
	others  map[Class]*class
	ranked  ranking // those of the others that have a request
	waiting int
}

// first returns the request whose turn it is, or nil.
func (l *line) first() *Place {
	if len(l.ranked) > 0 && (l.plain.first == nil || l.ranked[0].before(&l.plain)) {
		return l.ranked[0].first
	}
	return l.plain.first
}

// classes yields, in no order, the plain class and the others that have a request.
func (l *line) classes(yield func(*class) bool) {
	for i, c := 0, &l.plain; yield(c) && i < len(l.ranked); i++ {
		c = l.ranked[i]
	}
}

// all yields the requests in no order. The line must not change meanwhile.
func (l *line) all() iter.Seq[*Place] {
	return func(yield func(*Place) bool) {
		for c := range l.classes {
			for p := c.first; p != nil; p = p.links[inLine].next {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// holding returns a request from someone who may hold a place of another gate, or nil. Those that resume come last.
func (l *line) holding() (resuming *Place) {
	for c := range l.classes {
		for p := c.first; p != nil; p = p.links[inLine].next {
			if p.resumes != nil {
				resuming = p
				break
			}
			if _, lone := p.Holder.(*Waiter); p.Single || lone && !p.Reserves {
				return p
			}
		}
	}
	return resuming
}

// add puts p at the end of its class, or at the front.
func (l *line) add(p *Place, name Class, front bool) {
	c := &l.plain
	if name != (Class{}) {
		c = l.others[name]
	}
	if c == nil {
		if l.others == nil {
			l.others = map[Class]*class{}
		}
		c = &class{Class: name}
		l.others[name] = c
	}
	p.class = c
	c.insert(inLine, p, front)
	l.count(c, 1, 0)
}

// remove takes p out of line. If it is granted, it counts for its class until leave.
func (l *line) remove(p *Place, granted bool) {
	p.class.remove(inLine, p)
	if granted {
		l.count(p.class, -1, 1)
	} else {
		l.count(p.class, -1, 0)
	}
}

func (l *line) leave(p *Place) { l.count(p.class, 0, -1) }

func (l *line) count(c *class, waiting, running int) {
	ranked := c.waiting > 0
	l.waiting, c.waiting, c.running = l.waiting+waiting, c.waiting+waiting, c.running+running
	switch {
	case c == &l.plain:
		return
	case ranked && c.waiting > 0:
		heap.Fix(&l.ranked, c.index)
	case ranked:
		heap.Remove(&l.ranked, c.index)
	case c.waiting > 0:
		heap.Push(&l.ranked, c)
	}
	if c.waiting+c.running == 0 {
		delete(l.others, c.Class)
	}
}

// yieldsTo reports whether the holder of p may keep it: no request comes first but one for another worker of its User.
func (l *line) yieldsTo(p *Place) bool {
	next := l.first()
	return next == nil || next.class.Priority < p.class.Priority || next.class == p.class && p.class.onlyFor(p.User)
}

// lastBehind returns a class that ranks clearly lower than c, and about the lowest of all, or nil.
func (l *line) lastBehind(c *class) (last *class) {
	const sample = 32 // The lowest are among the heap's leaves.
	consider := func(other *class) {
		lower := other.Priority < c.Priority || other.Priority == c.Priority && other.running+other.waiting > 2*(c.running+c.waiting)
		if other.waiting > 0 && lower && (last == nil || last.before(other)) {
			last = other
		}
	}
	consider(&l.plain)
	for _, other := range l.ranked[max(0, len(l.ranked)-sample):] {
		consider(other)
	}
	return last
}

// A ranking is a heap of classes.
type ranking []*class

func (h ranking) Len() int           { return len(h) }
func (h ranking) Less(i, j int) bool { return h[i].before(h[j]) }

func (h ranking) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *ranking) Push(c any) {
	c.(*class).index = len(*h)
	*h = append(*h, c.(*class))
}

func (h *ranking) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = nil, (*h)[:last]
	return nil
}
