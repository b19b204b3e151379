// Embedded is the smallest service that runs a job of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/job"
)

var config = agent.Config{
	Dev:      true,
	Handlers: map[string]job.Handler{"greet": job.HandlerFunc(greet)},
	Jobs: []job.Spec{{
		Name:    "greet",
		Every:   time.Second,
		Shards:  2,
		Handler: "greet",
	}},
}

func greet(_ context.Context, run *job.Run) error {
	_, err := fmt.Printf("hello from shard %d of %d\n", run.Shard, run.Shards)
	return err
}

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)

	a, err := agent.Start(config)
	if err != nil {
		log.Fatal(err)
	}
	select {
	case <-stop:
	case <-a.Done():
	}
	if err := a.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
}
