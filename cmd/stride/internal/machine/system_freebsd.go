package machine

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

type system struct{}

func (system) processes() ([]process, error) { return askPS() }

// freeMemory counts the pages that are free, and those that are first to be reclaimed.
func (system) freeMemory() (uint64, error) {
	free, freeErr := unix.SysctlUint32("vm.stats.vm.v_free_count")
	inactive, inactiveErr := unix.SysctlUint32("vm.stats.vm.v_inactive_count")
	return (uint64(free) + uint64(inactive)) * uint64(os.Getpagesize()), errors.Join(freeErr, inactiveErr)
}
