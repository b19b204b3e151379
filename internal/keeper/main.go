package keeper

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const (
	// role is also the keeper's name in the list of processes. It leaves out "shoal",
	// so that whoever kills the agent by name spares the process that cleans up after it.
	role         = "job-keeper"
	roleVariable = "SHOAL_PROCESS_ROLE"

	wireFD = 3
	lockFD = 4
)

func init() {
	if os.Getenv(roleVariable) != role || os.Args[0] != role {
		return
	}
	// During init this goroutine has the main thread to itself, which orphans relies on.
	failure := make(chan error)
	go func() { failure <- serve() }()
	if err := <-failure; err != nil {
		fmt.Fprintln(os.Stderr, "shoal: keeper:", err)
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

// serve is the keeper's main function. It returns when the agent and all children are gone.
func serve() error {
	syscall.CloseOnExec(wireFD)
	syscall.CloseOnExec(lockFD)
	// A service manager signals all of a service's processes, but the keeper must go last.
	// Children would inherit a signal that is ignored, so these are caught and dropped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	if err := becomeKeeper(); err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}

	agent := newWire(pollable(wireFD))
	requests, reports, sent := make(chan request, 64), newMailbox[report](), make(chan struct{})
	go receiveRequests(agent, requests)
	go func() {
		defer close(sent)
		sendReports(agent, reports)
	}()
	newSupervisor(null, reports).run(requests)
	reports.close()
	<-sent
	return nil
}

func receiveRequests(agent *wire, requests chan<- request) {
	defer close(requests)
	for {
		var r request
		if agent.receive(&r) != nil {
			return
		}
		r.files = agent.takeFiles(r.FileCount)
		requests <- r
	}
}

func sendReports(agent *wire, reports *mailbox[report]) {
	for batch := reports.wait(); batch != nil; batch = reports.wait() {
		_ = agent.send(batch) // a dead agent needs no report
	}
}
