package child

import "os"

// An end is a file for the command.
type end = *os.File

func endOf(f *os.File) end { return f }

func newPipe(keep int) (ours *os.File, theirs end, err error) {
	var ends [2]*os.File
	ends[readEnd], ends[writeEnd], err = os.Pipe()
	return ends[keep], ends[1-keep], err
}

func usedPipe() (*os.File, end, bool) { return nil, nil, false }

func keepPipe(f *os.File) { f.Close() }
