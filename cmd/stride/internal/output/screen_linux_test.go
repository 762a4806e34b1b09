package output

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// terminal returns what a program writes to, and what the display reads.
func terminal(t *testing.T, columns uint16) (program, display *os.File) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	check(err)
	check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	n, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	display = os.NewFile(uintptr(fd), "display")
	check(display.SetReadDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { display.Close() })
	return program, display
}

// render returns what a terminal would show.
func render(stream string) string {
	var lines []string
	for text := range strings.SplitSeq(stream, "\n") {
		line := ""
		for over := range strings.SplitSeq(text, "\r") {
			line = over + line[min(len(over), len(line)):]
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

func TestProgressFitsAndLeavesNoTrace(t *testing.T) {
	program, display := terminal(t, 11)
	screen := NewScreen(t.Context(), program, program)
	stop := screen.Progress(func() string { return "progress!!beyond" })
	in, all := bufio.NewReader(display), ""
	for _, text := range []string{"one\n", "no newline"} {
		drawn, err := in.ReadString('s')
		if err != nil {
			t.Fatal(err)
		}
		rest, _ := in.ReadString('\r')
		all += drawn + rest
		write(t, screen.Stdout, text)
	}
	stop()
	program.Close()
	rest, _ := io.ReadAll(in) // ends with EIO
	all += string(rest)
	if render(all) != "one\nno newline" || strings.Contains(all, "beyond") {
		t.Errorf("the terminal got %q", all)
	}
}
