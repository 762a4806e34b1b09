package wake

import "testing"

func TestWakeReachesThoseOnTheListWithoutBlocking(t *testing.T) {
	var l List
	a, b, c := make(Chan, 1), make(Chan, 1), make(Chan, 1)
	l.Add(a)
	l.Add(b)
	l.Add(c)
	l.Remove(b)
	l.Wake()
	l.Wake()
	if got, want := [3]int{len(a), len(b), len(c)}, [3]int{1, 0, 1}; got != want {
		t.Errorf("got %v wake-ups, want %v", got, want)
	}
}
