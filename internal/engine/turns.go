package engine

// turns is a heap of the keys that wait for a worker. Those with the fewest tries running come first, and then those that have had least time.
type turns[T any] []*key[T]

func (h turns[T]) Len() int { return len(h) }
func (h turns[T]) Less(i, j int) bool {
	a, b := h[i], h[j]
	if a.running != b.running {
		return a.running < b.running
	}
	return a.turn < b.turn || a.turn == b.turn && a.arrival < b.arrival
}

func (h turns[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *turns[T]) Push(k any) {
	k.(*key[T]).index = len(*h)
	*h = append(*h, k.(*key[T]))
}

func (h *turns[T]) Pop() any {
	k := (*h)[len(*h)-1]
	(*h)[k.index], k.index, *h = nil, -1, (*h)[:len(*h)-1]
	return k
}
