package sizing

// A mark is what is known of a recent try.
type mark uint8

const (
	accepted mark = iota // or still under way
	refused
	unclear // its refusal says more of the item or of an outage than of the load
)

// marks has the recent tries in the order in which they started. In the order in which
// they end, even stray refusals would come in runs, since they return sooner.
type marks [8 * longestRun]mark

func (m *marks) of(number uint64) *mark { return &m[number%uint64(len(m))] }

// runAround is the length of the run of refusals that the try with this number is part of.
func (m *marks) runAround(number uint64) int {
	run := 1
	for _, step := range [...]int{-1, 1} {
		for i := 1; i <= longestRun && *m.of(number + uint64(i*step)) != accepted; i++ {
			if *m.of(number + uint64(i*step)) == refused {
				run++
			}
		}
	}
	return run
}
