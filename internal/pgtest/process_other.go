//go:build !linux

package pgtest

import (
	"errors"
	"syscall"
)

// Debian's programs are not found on other systems, so New skips before it needs this.
func prepare(string) (*syscall.SysProcAttr, error) { return nil, errors.ErrUnsupported }
