//go:build unix

package child

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"
)

const (
	// grace is how long a group has to clean up between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// lastGrace is what is left of that once the command itself has ended. The rest
	// of its group is usually dead by then, but counts until init has reaped it.
	lastGrace = 200 * time.Millisecond
	// lookAgain is how often a stopping group is asked whether it is still there.
	lookAgain = 5 * time.Millisecond
)

// Shell returns the command that gives script to the system's shell.
func Shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

// A group is a process group, named by its leader.
type group struct {
	leader  int
	path    string
	release func()
}

// startGroup gives the command a session of its own. In a mere group, one that
// asked the terminal for a password would be suspended for ever; so it fails.
// It does without os/exec, which would sort out the environment anew for each job.
func startGroup(c Command, stdio [3]end) (*group, error) {
	c.attr.Setsid = true
	dieWithParent(&c.attr)
	attr := &syscall.ProcAttr{Env: c.Env, Files: []uintptr{uintptr(stdio[0]), uintptr(stdio[1]), uintptr(stdio[2])}, Sys: &c.attr}
	pid, err := syscall.ForkExec(c.Path, c.Args, attr)
	if err == syscall.ENOEXEC && isText(c.Path) {
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", "--", c.Path}, c.Args[1:]...), attr)
	}
	switch err {
	case syscall.ENOENT:
		err = explain(c.Path, err)
	case syscall.EAGAIN:
		err = errCrowded
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", c.Path, err)
	}
	return &group{pid, c.Path, tether(pid)}, nil
}

func (g *group) wait() (cpu time.Duration, err error) {
	const notFound = 127 // the status of env, as in "#!/usr/bin/env sh"
	var status syscall.WaitStatus
	var usage syscall.Rusage
	for err = syscall.EINTR; err == syscall.EINTR; {
		_, err = syscall.Wait4(g.leader, &status, 0, &usage)
	}
	switch {
	case err != nil:
		err = os.NewSyscallError("wait", err)
	case status.ExitStatus() == notFound:
		err = explain(g.path, &exitError{status})
	case status.ExitStatus() != 0:
		err = &exitError{status}
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}

type exitError struct{ syscall.WaitStatus }

func (e *exitError) ExitCode() int { return e.ExitStatus() }

func (e *exitError) Error() string {
	switch {
	case e.CoreDump():
		return fmt.Sprintf("signal: %v (core dumped)", e.Signal())
	case e.Signaled():
		return fmt.Sprintf("signal: %v", e.Signal())
	}
	return fmt.Sprint("exit status ", e.ExitStatus())
}

// signal reports whether the group has a member left.
func (g *group) signal(sig syscall.Signal) bool {
	// To kill, 0 is our own group and -1 is every process.
	return g.leader > 1 && syscall.Kill(-g.leader, sig) == nil
}

// stop returns when the group is gone, or has been killed.
func (g *group) stop(ended <-chan struct{}) {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT)
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	for again := time.Tick(lookAgain); ; {
		select {
		case <-ended:
			ended = nil
			time.AfterFunc(lastGrace, cancel)
		case <-ctx.Done():
			g.signal(syscall.SIGKILL)
			return
		case <-again:
			if !g.signal(0) {
				return
			}
		}
	}
}
