package items

import (
	"iter"
	"slices"
)

// A Grouping says how many items go to one job.
type Grouping struct {
	Most int // items; 0: any number

	// If Size is not nil, the sizes in a group add up to at most Room, unless it has one
	// item, and the end of the list is shared evenly among so many Workers.
	Size          func(*Item) int
	Room, Workers int
}

// Groups gives the items of list in order, each group valid until the next.
// An error comes after all the items before it.
func (g Grouping) Groups(list List) iter.Seq2[[]Item, error] {
	return func(yield func([]Item, error) bool) {
		var full [][]Item // held back until there is enough for every worker
		var open []Item
		var failure error
		used := 0
		for it, err := range list {
			if err != nil {
				failure = err
				break
			}
			open = append(open, it)
			if g.Size == nil {
				if len(open) == g.Most {
					if !yield(open, nil) {
						return
					}
					open = open[:0]
				}
				continue
			}
			last := len(open) - 1
			size := g.Size(&open[last])
			used += size
			if g.fits(len(open), used) {
				continue
			}
			full, open = append(full, open[:last]), nil
			if len(full) >= g.Workers {
				if !yield(full[0], nil) {
					return
				}
				open, full = full[0][:0], full[1:]
			}
			open, used = append(open, it), size
		}
		var rest []Item
		for _, group := range append(full, open) {
			rest = append(rest, group...)
		}
		if g.share(rest, yield) && failure != nil {
			yield(nil, failure)
		}
	}
}

func (g Grouping) fits(items, size int) bool {
	return items == 1 || size <= g.Room && (g.Most == 0 || items <= g.Most)
}

func (g Grouping) share(rest []Item, yield func([]Item, error) bool) bool {
	for workers := g.Workers; len(rest) > 0; workers-- {
		n := len(rest)
		if g.Size != nil {
			n = (n-1)/max(workers, 1) + 1
			for i, used := 0, 0; i < n; i++ {
				used += g.Size(&rest[i])
				if !g.fits(i+1, used) {
					n = i
				}
			}
		}
		if !yield(rest[:n], nil) {
			return false
		}
		rest = rest[n:]
	}
	return true
}

// SetFlawedApart splits the groups so that an item with a flaw is alone in one.
func SetFlawedApart(groups iter.Seq2[[]Item, error]) iter.Seq2[[]Item, error] {
	return func(yield func([]Item, error) bool) {
		for group, err := range groups {
			for len(group) > 1 {
				flawed := slices.IndexFunc(group, func(it Item) bool { return it.Flaw != nil })
				if flawed < 0 {
					break
				}
				n := max(flawed, 1)
				if !yield(group[:n], nil) {
					return
				}
				group = group[n:]
			}
			if !yield(group, err) {
				return
			}
		}
	}
}
