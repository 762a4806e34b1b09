package machine

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (s *system) freeMemory() (uint64, error) {
	if s.memory.root == nil {
		s.memory = findMemory(os.DirFS("/"))
	}
	return s.memory.free()
}

// memory is the machine's, as far as this process's control groups let it be used.
type memory struct {
	root   fs.FS
	groups []controlGroup // those with a limit
}

// A controlGroup has a limit, and names the files of its version.
type controlGroup struct {
	dir, usage string
	limits     []string // the lowest holds
	inherited  string   // the key of memory.stat for the limit of an ancestor that cannot be seen, as on ECS
	cache      []string // the keys of memory.stat for what can be reclaimed
}

var (
	version1 = controlGroup{
		dir: "sys/fs/cgroup/memory", usage: "memory.usage_in_bytes", limits: []string{"memory.limit_in_bytes"},
		inherited: "hierarchical_memory_limit", cache: []string{"total_inactive_file", "total_active_file"},
	}
	version2 = controlGroup{
		dir: "sys/fs/cgroup", usage: "memory.current", limits: []string{"memory.max", "memory.high"},
		cache: []string{"inactive_file", "active_file"},
	}
)

func findMemory(root fs.FS) memory {
	m := memory{root: root}
	total, _ := m.number("proc/meminfo", "MemTotal:")
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, own, _ := strings.Cut(line, ":")
		g := version2
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			g = version1
		} else if controllers != "" {
			continue
		}
		// Every ancestor's limit applies. In a container only the top may be there.
		for mount, dir := g.dir, path.Join("/", own); ; dir = path.Dir(dir) {
			g.dir = path.Join(mount, dir)
			if m.limit(g) < total<<10 {
				m.groups = append(m.groups, g)
			}
			if dir == "/" {
				break
			}
		}
	}
	return m
}

func (m memory) free() (uint64, error) {
	kib, ok := m.number("proc/meminfo", "MemAvailable:")
	if !ok {
		return 0, errors.New("/proc/meminfo does not give MemAvailable")
	}
	free := kib << 10
	for _, g := range m.groups {
		if limit := m.limit(g); limit < math.MaxInt64 {
			usage, _ := m.number(path.Join(g.dir, g.usage), "")
			for _, key := range g.cache {
				cache, _ := m.number(path.Join(g.dir, "memory.stat"), key)
				usage -= min(cache, usage)
			}
			free = min(free, limit-min(usage, limit))
		}
	}
	return free, nil
}

func (m memory) limit(g controlGroup) uint64 {
	lowest := uint64(math.MaxInt64)
	for _, file := range g.limits {
		if limit, ok := m.number(path.Join(g.dir, file), ""); ok {
			lowest = min(lowest, limit)
		}
	}
	if g.inherited != "" {
		if limit, ok := m.number(path.Join(g.dir, "memory.stat"), g.inherited); ok {
			lowest = min(lowest, limit)
		}
	}
	return lowest
}

// number reads the word after key in a file, or the first word if key is empty.
func (m memory) number(file, key string) (uint64, bool) {
	text, _ := fs.ReadFile(m.root, file)
	previous := ""
	for word := range strings.FieldsSeq(string(text)) {
		if previous == key {
			n, err := strconv.ParseUint(word, 10, 64)
			return n, err == nil
		}
		previous = word
	}
	return 0, false
}
