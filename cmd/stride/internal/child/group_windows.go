package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Shell returns the command that gives script to cmd.exe, which has its own way with quotes.
func Shell(script string) Command {
	return Command{Args: []string{"cmd.exe"}, attr: syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + script + `"`}}
}

// A group is a job object, which a process's descendants join by themselves.
type group struct {
	leader int
	job    windows.Handle
	cmd    *exec.Cmd
}

// resumeProcess is needed because os/exec closes the handle of the first thread.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// startGroup starts the command suspended, so that it has no child before it is in the job.
func startGroup(c Command, stdio [3]end) (*group, error) {
	cmd := &exec.Cmd{Path: c.Path, Args: c.Args, Env: c.Env, Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2], SysProcAttr: &c.attr}
	if ext := strings.ToLower(filepath.Ext(strings.TrimRight(cmd.Path, ". "))); ext == ".bat" || ext == ".cmd" {
		return nil, fmt.Errorf("%s is a batch file, and cmd.exe would run its arguments as commands; if you trust them, use cmd /c", cmd.Path)
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	g := &group{job: job, cmd: cmd}
	cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	err = cmd.Start()
	if err == nil {
		g.leader = cmd.Process.Pid
		if err = g.adopt(cmd.Process); err != nil {
			err = errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
	}
	if err != nil {
		g.release()
	}
	return g, err
}

func (g *group) adopt(p *os.Process) (err error) {
	handleErr := p.WithHandle(func(handle uintptr) {
		if err = os.NewSyscallError("AssignProcessToJobObject", windows.AssignProcessToJobObject(g.job, windows.Handle(handle))); err != nil {
			return
		}
		if status, _, _ := resumeProcess.Call(handle); status != 0 {
			err = os.NewSyscallError("NtResumeProcess", windows.NTStatus(status))
		}
	})
	return errors.Join(handleErr, err)
}

// stop ends the group at once: Windows has no signal that asks a process to.
func (g *group) stop(<-chan struct{}) { _ = windows.TerminateJobObject(g.job, 1) }

func (g *group) wait() (cpu time.Duration, err error) {
	err = g.cmd.Wait()
	return g.cpuTime(), err
}

func (g *group) cpuTime() time.Duration {
	var account struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		user, kernel int64 // in 100 ns
		_            [2]int64
		_            [4]uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&account)), uint32(unsafe.Sizeof(account)), nil)
	if err != nil {
		return 0
	}
	return time.Duration(account.user+account.kernel) * 100
}

func (g *group) release() { _ = windows.CloseHandle(g.job) }
