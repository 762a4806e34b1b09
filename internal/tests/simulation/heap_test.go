package simulation

import "time"

// A minHeap orders values by time. container/heap would allocate for each of
// millions of events.
type minHeap[T any] []timed[T]

type timed[T any] struct {
	at    time.Duration
	value T
}

func (h *minHeap[T]) push(at time.Duration, v T) {
	s := append(*h, timed[T]{})
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2].at > at; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = timed[T]{at, v}, s
}

func (h *minHeap[T]) pop() T {
	s, n := *h, len(*h)-1
	top, last, i := s[0], s[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && s[child+1].at < s[child].at {
			child++
		}
		if s[child].at >= last.at {
			break
		}
		s[i], i = s[child], child
	}
	s[i], *h = last, s[:n]
	return top.value
}
