package keeper

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	steadyClock  = unix.CLOCK_BOOTTIME
	receiveFlags = unix.MSG_CMSG_CLOEXEC
)

// holdForks has nothing to do here, where descriptors are born closed-on-exec.
func holdForks() (release func()) { return func() {} }

func socketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

// executable names the running binary, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func becomeKeeper() error {
	_ = os.WriteFile("/proc/self/comm", []byte(role), 0) // or ps would call it "exe"
	return os.NewSyscallError("become a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// prepareSpawn puts the tag into the soft limit on file locks. Linux has long ceased to enforce that
// limit, but still hands it down through fork, exec, setsid, a change of user and an emptied environment.
func prepareSpawn(t tag, attr *syscall.SysProcAttr) {
	// Where the hard limit forbids this, the variable has to do.
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(t), Max: unix.RLIM_INFINITY})
	attr.Pdeathsig = syscall.SIGKILL
}

// tagOf looks at the environment too, since su and sudo may reset limits.
func tagOf(pid int) tag {
	if t := tagAfter(procFile(pid, "limits"), "Max file locks"); t > serialMask {
		return t
	}
	return tagAfter(procFile(pid, "environ"), "\x00"+tagVariable+"=")
}

// procFile returns nothing for a process that is gone, or hidden from us.
func procFile(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

// The fields of /proc/PID/stat that follow the name.
const (
	statState   = 0
	statParent  = 1
	statThreads = 17
)

func statField(pid, field int) string {
	_, rest, _ := strings.CutLast(string(procFile(pid, "stat")), ")")
	if fields := strings.Fields(rest); field < len(fields) {
		return fields[field]
	}
	return ""
}

func allProcesses() ([]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	return numbers(names), err
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}

// kill kills a process if its tag is doomed, and returns whether it still lives.
func kill(pid int, doomed func(tag) bool) (dying bool) {
	// The handle stays with one process, so a reuse of the ID after the check does no harm.
	process, _ := os.FindProcess(pid)
	defer func() { _ = process.Release() }()
	if !doomed(tagOf(pid)) {
		return false
	}
	_ = process.Kill()
	if state := statField(pid, statState); state != "Z" || statField(pid, statThreads) > "1" {
		return state != ""
	}
	// An agent that is process 1 inherits a dead keeper's children.
	if os.Getpid() == 1 {
		_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
	}
	return false
}

// findLeftovers lists the keeper's orphans, but for those in a running command's session.
// Any descendant of an exited command is such an orphan, or descends from one.
func findLeftovers(_ []*child, started map[int]*child) (found []leftover, err error) {
	pids, err := orphans()
	for _, pid := range pids {
		// No ID can be reused here, since only the caller collects exits.
		group, err := unix.Getpgid(pid)
		session, _ := unix.Getsid(pid)
		// What still shares the keeper's group is a command in the middle of its start.
		if err == nil && started[session] == nil && group != unix.Getpgrp() {
			found = append(found, leftover{group: group, tag: tagOf(pid)})
		}
	}
	return found, err
}

var mainThreadChildren = sync.OnceValues(func() (*os.File, error) {
	return os.Open(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
})

// orphans is cheap: the kernel gives orphans to the main thread, which starts no command,
// so the list of that thread's children is most often empty.
func orphans() ([]int, error) {
	if file, err := mainThreadChildren(); err == nil {
		list, err := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
		return numbers(strings.Fields(string(list))), err
	}
	// The kernel was built without such lists.
	self := strconv.Itoa(os.Getpid())
	pids, err := allProcesses()
	return slices.DeleteFunc(pids, func(pid int) bool { return statField(pid, statParent) != self }), err
}
