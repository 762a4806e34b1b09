package share

// spanPadding brings a span to two cache lines, which x86 fetches as a pair.
const spanPadding = 80

// hire starts a helper if the budget allows, and reports whether it did.
func (j *job) hire() bool {
	if j.hired.Load() >= j.mostHelpers() || !j.reserve() {
		return false
	}
	go j.help()
	// The scheduler keeps the newest goroutine for this processor, and an idle
	// one sleeps before it takes that. An empty goroutine fills the slot instead.
	go func() {}()
	hires.Add(1)
	return true
}

// help is the life of a reserved helper.
func (j *job) help() {
	// Padded, so that no two helpers' spans share a cache line.
	own := &new(struct {
		span
		_ [spanPadding]byte
	}).span
	if !j.enter(own) {
		linger(j.release())
		return
	}
	returned := false
	defer func() {
		if !returned {
			j.abort(recover(), true)
		}
		seen := j.release()
		if wokeCaller := j.leave(); !wokeCaller { // The caller would wait for this processor.
			linger(seen)
		}
	}()
	if j.steal(own) {
		// Each helper starts two more, so they gather in logarithmic time.
		j.hire()
		j.hire()
		j.work(own, Now())
	}
	returned = true
}

// enter makes the caller wait for this helper, unless it is too late.
func (j *job) enter(own *span) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.dismissed > 0 {
		j.dismissed--
		idle.Add(-1)
	}
	if j.joining.Load() && j.working.Load() == 0 {
		return false
	}
	j.working.Add(1)
	j.spans = append(j.spans, own)
	return true
}

func (j *job) leave() (wokeCaller bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.working.Add(-1) > 0 || j.joined == nil {
		return false
	}
	close(j.joined)
	return true
}
