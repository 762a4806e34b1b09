package machine

import (
	"os"
	"testing"
	"testing/fstest"
)

func TestAProcessNameMayHoldAnything(t *testing.T) {
	p, threads, ok := parseStat([]byte("7 (a) Z 9\n(b) R 3 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 4 0 99 1000 5 0\n"))
	if want := (process{parent: 3, runnable: 1, resident: 5 * uint64(os.Getpagesize())}); !ok || p != want || threads != 4 {
		t.Errorf("got %+v with %d threads, want %+v with 4", p, threads, want)
	}
}

func TestFreeMemoryRespectsControlGroups(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"none":     {nil, 8 << 10},
		"no limit": {map[string]string{"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, 8 << 10},
		"an ancestor's limit, with cache to reclaim": {map[string]string{
			"proc/self/cgroup":               "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max":   "max\n",
			"sys/fs/cgroup/a/memory.max":     "1000\n",
			"sys/fs/cgroup/a/memory.current": "900\n",
			"sys/fs/cgroup/a/memory.stat":    "active_file 7\ninactive_file 200\n",
		}, 307},
		"a lower limit at which it is throttled": {map[string]string{
			"proc/self/cgroup":               "0::/a\n",
			"sys/fs/cgroup/a/memory.max":     "max\n",
			"sys/fs/cgroup/a/memory.high":    "600\n",
			"sys/fs/cgroup/a/memory.current": "100\n",
		}, 500},
		"version 1, in a container, over its limit": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1100\n",
		}, 0},
		"version 1, with the limit on a parent that cannot be seen": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/ecs/task/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "300\n",
			"sys/fs/cgroup/memory/memory.stat":           "cache 0\nhierarchical_memory_limit 1000\n",
		}, 700},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 16 kB\nMemFree: 1 kB\nMemAvailable: 8 kB\n")}}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, err := findMemory(root).free(); err != nil || got != c.want {
			t.Errorf("%s: got %d and %v, want %d", name, got, err, c.want)
		}
	}
}
