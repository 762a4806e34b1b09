package sizing

// toleranceMemory is about how many tolerated errors the present share rests on.
const toleranceMemory = 40

// A tolerance lets through strays: the errors that a downstream gives at any load.
type tolerance struct {
	share       float64 // of tries, that may be errors
	least, most float64 // bounds on that
	likely      float64 // a share above this needs more proof, in proportion
	credit      float64 // errors that may come now without a cut
	lately      float64 // the share of tries that were

	doubt, proof  float64 // that errors go with the load, and how much it takes to tolerate them
	errors, tries float64 // since doubt was 0
}

func (t *tolerance) fullCredit(load int) float64 { return 2 + t.share*(50+float64(load)) }

func (t *tolerance) earn(successes, load int) {
	n := float64(successes)
	t.tries += n
	t.lately /= 1 + n*t.share/toleranceMemory
	t.share = max(t.least, min(t.share, 3*t.lately))
	t.credit = min(t.credit+t.share*n, max(t.fullCredit(load), t.credit-n/100))
}

// covers counts an error if there is credit for it.
func (t *tolerance) covers() bool {
	if t.credit < 1 {
		return false
	}
	t.lately += (1 - t.lately) * t.share / toleranceMemory
	t.credit += t.share - 1
	return true
}

// learn counts an error that was not covered, and reports whether such errors are tolerated from now on.
func (t *tolerance) learn(doubt float64, load int) bool {
	if t.doubt == 0 {
		t.errors, t.tries = 0, 0
	}
	t.errors, t.tries = t.errors+1, t.tries+1
	if t.doubt = max(0, t.doubt+doubt); t.doubt < 0.999*t.proof*max(1, min(t.errors/t.tries, t.most)/t.likely) {
		return false
	}
	t.lately, t.doubt = t.errors/t.tries, 0
	t.share = min(max(2*t.lately, t.share, 2*t.least), t.most)
	t.credit = t.fullCredit(load)
	return true
}
