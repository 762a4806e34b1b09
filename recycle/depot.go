package recycle

import (
	"slices"
	"time"
)

// An array that is only one part in sparse full gets replaced. Growing doubles it, so
// at that distance a steady pool never shrinks and grows in turn.
const sparse = 4

// A depot is the stack of objects that all processors share. Being a stack, it
// leaves those that are not needed at the bottom, where they grow old.
type depot[T any] struct {
	entries  []entry[T]
	neededAt time.Duration // when entries last filled a good part of its array
}

type entry[T any] struct {
	x         T
	idleSince time.Duration
}

func (d *depot[T]) len() int { return len(d.entries) }

func (d *depot[T]) push(idleSince time.Duration, xs ...T) {
	for _, x := range xs {
		d.entries = append(d.entries, entry[T]{x, idleSince})
	}
	if len(d.entries) > cap(d.entries)/sparse {
		d.neededAt = idleSince
	}
}

func (d *depot[T]) pop() T {
	n := len(d.entries) - 1
	x := d.entries[n].x
	d.entries[n] = entry[T]{}
	d.entries = d.entries[:n]
	return x
}

// moveTo fills dst with the newest objects, and returns how many there were.
func (d *depot[T]) moveTo(dst []T) int {
	n := min(len(dst), len(d.entries))
	rest := len(d.entries) - n
	for i, e := range d.entries[rest:] {
		dst[i] = e.x
	}
	clear(d.entries[rest:])
	d.entries = d.entries[:rest]
	return n
}

// expire lets go of the objects that have been idle for their lifetime.
func (d *depot[T]) expire(now time.Duration) {
	for i := range d.entries {
		// A time from a synctest bubble's clock says nothing; count from here.
		if e := &d.entries[i]; e.idleSince < 0 || e.idleSince > now {
			e.idleSince = now
		}
	}
	d.entries = slices.DeleteFunc(d.entries, func(e entry[T]) bool { return now-e.idleSince >= lifetime })
	if len(d.entries) <= cap(d.entries)/sparse && (now-d.neededAt).Abs() >= lifetime {
		d.entries = append([]entry[T](nil), d.entries...)
	}
}
