package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func (s *Server) psql(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(s.bin, "psql"), append([]string{"-XAtq", "-d", s.URL()}, args...)...)
}

func (s *Server) expect(query, want string) {
	s.tb.Helper()
	out, err := s.psql("-c", query).CombinedOutput()
	if got := strings.TrimSpace(string(out)); err != nil || got != want {
		s.tb.Fatalf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func TestServerKeepsItsDataAndSettingsUntilTheTestEnds(t *testing.T) {
	var dir string
	t.Cleanup(func() {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			t.Errorf("%s was left behind", dir)
		}
	})
	s := New(t, "max_connections=17")
	dir = s.dir
	s.expect("CREATE TABLE kept AS SELECT 42 AS n", "")
	s.Restart()
	s.expect("SELECT n, current_setting('max_connections') FROM kept", "42|17")
	s.Stop()
	if s.psql("-c", "SELECT 1").Run() == nil {
		t.Error("a stopped server answered")
	}
}

// An ending records how New ended a test.
type ending struct {
	testing.TB
	how string
}

func (e *ending) end(how string) {
	e.how = how
	runtime.Goexit()
}

func (e *ending) Skip(args ...any)                  { e.end("skip: " + fmt.Sprint(args...)) }
func (e *ending) Fatal(args ...any)                 { e.end("fail: " + fmt.Sprint(args...)) }
func (e *ending) Fatalf(format string, args ...any) { e.Fatal(fmt.Sprintf(format, args...)) }

func endingOfNew(t *testing.T, settings ...string) string {
	e, done := &ending{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		New(e, settings...)
	}()
	<-done
	return e.how
}

func TestBadSettingIsNamed(t *testing.T) {
	how := endingOfNew(t, "no_such_setting=1")
	if strings.HasPrefix(how, "skip") {
		t.Skip(how)
	}
	if !strings.Contains(how, "no_such_setting") {
		t.Errorf("New ended with %q", how)
	}
}

func TestMissingProgramSkipsUnlessServersAreNeeded(t *testing.T) {
	defer func(old string) { programs = old }(programs)
	programs = filepath.Join(t.TempDir(), "postgres")
	for need, want := range map[string]string{"": "skip", "1": "fail"} {
		t.Setenv("STRIDE_NEED_SERVERS", need)
		if how := endingOfNew(t); !strings.HasPrefix(how, want+": PostgreSQL is not installed") {
			t.Errorf("STRIDE_NEED_SERVERS=%q: New ended with %q, want %s", need, how, want)
		}
	}
}
