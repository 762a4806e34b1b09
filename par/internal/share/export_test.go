package share

const WatchdogDelay, HelpersPerProc = watchdogDelay, helpersPerProc

var Helpers, Idle = &helpers, &idle

// Forget makes the next call at s a first one.
func (s Site) Forget() { s.slot().Store(0) }
