package machine

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

type system struct {
	// strangers are the processes that do not descend from this one. They are read
	// once, so a look costs little more on a machine that runs thousands.
	strangers map[int]bool
	memory    memory
}

func (s *system) processes() (table []process, err error) {
	names, err := list("/proc")
	if err != nil {
		return nil, err
	}
	strangers, self := map[int]bool{0: true}, os.Getpid()
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || pid == self {
			continue
		}
		if s.strangers[pid] {
			strangers[pid] = true
			continue
		}
		p, threads, ok := readStat("/proc/" + name)
		if !ok {
			continue
		}
		if strangers[p.parent] || s.strangers[p.parent] { // Ids wrap around, so a parent may come later.
			strangers[pid] = true
			continue
		}
		p.pid = pid
		if threads > 1 {
			p.runnable, p.exited = runnableThreads("/proc/"+name+"/task/"), false
		}
		table = append(table, p)
	}
	s.strangers = strangers
	return table, nil
}

func runnableThreads(dir string) (n int) {
	names, _ := list(dir) // The process may have ended.
	for _, name := range names {
		thread, _, _ := readStat(dir + name)
		n += thread.runnable
	}
	return n
}

func list(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// readStat makes three system calls, where os.ReadFile makes nine.
func readStat(dir string) (p process, threads int, ok bool) {
	fd, err := syscall.Open(dir+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return p, 0, false
	}
	defer syscall.Close(fd)
	var buf [1024]byte
	n, err := syscall.Read(fd, buf[:])
	if err != nil {
		return p, 0, false
	}
	return parseStat(buf[:n])
}

// parseStat reads the format of proc_pid_stat(5). The name, in parentheses, may hold anything.
func parseStat(text []byte) (p process, threads int, ok bool) {
	const state, parent, numThreads, rss = 0, 1, 17, 21 // after the name
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) <= rss {
		return p, 0, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(fields[i]))
		return max(n, 0)
	}
	p = process{parent: number(parent), resident: uint64(number(rss)) * uint64(os.Getpagesize())}
	switch fields[state][0] {
	case 'R':
		p.runnable = 1
	case 'Z', 'X':
		p.exited = true
	}
	return p, number(numThreads), true
}
