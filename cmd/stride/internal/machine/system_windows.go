package machine

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

type system struct{ buf []uint64 } // words, for their alignment

// A thread is a SYSTEM_THREAD_INFORMATION. A process's threads follow it in the table.
type thread struct {
	_     [3]int64
	_     uint32
	_     [3]uintptr
	_     [3]uint32
	state uint32
	_     [2]uint32
}

// The states of a thread that wants no processor. Any other counts as wanting one, which errs towards fewer jobs.
const terminated, waiting, swappedOut = 4, 5, 9

func (s *system) processes() (table []process, err error) {
	for size := uint32(1); ; {
		if len(s.buf)*8 < int(size) {
			s.buf = make([]uint64, size/4+1) // twice as much, since the table grows meanwhile
		}
		err = windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&s.buf[0]), uint32(len(s.buf)*8), &size)
		if err != windows.STATUS_INFO_LENGTH_MISMATCH {
			break
		}
	}
	if err != nil {
		return nil, os.NewSyscallError("NtQuerySystemInformation", err)
	}
	for at := unsafe.Pointer(&s.buf[0]); ; {
		info := (*windows.SYSTEM_PROCESS_INFORMATION)(at)
		p := process{
			pid: int(info.UniqueProcessID), parent: int(info.InheritedFromUniqueProcessID),
			resident: uint64(info.WorkingSetSize), exited: info.NumberOfThreads == 0,
		}
		for _, t := range unsafe.Slice((*thread)(unsafe.Add(at, unsafe.Sizeof(*info))), info.NumberOfThreads) {
			if t.state != terminated && t.state != waiting && t.state != swappedOut {
				p.runnable++
			}
		}
		table = append(table, p)
		if info.NextEntryOffset == 0 {
			return table, nil
		}
		at = unsafe.Add(at, info.NextEntryOffset)
	}
}

var globalMemoryStatus = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

func (*system) freeMemory() (uint64, error) {
	var status struct { // MEMORYSTATUSEX
		length, _    uint32
		_, available uint64
		_            [5]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	if ok, _, err := globalMemoryStatus.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0, os.NewSyscallError("GlobalMemoryStatusEx", err)
	}
	return status.available, nil
}
