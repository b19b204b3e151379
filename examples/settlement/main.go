// Settlement is a service that settles last month's orders in PostgreSQL, with an embedded agent.
// The database is named by DATABASE_URL, or by the usual PG variables.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/shoaljob/shoal/agent"
	"github.com/shoaljob/shoal/job"
)

var monthEnd = job.Spec{
	Name:    "settle",
	Cron:    []string{"0 2 1 * *"},
	Shards:  10,
	Retry:   &job.Retry{Attempts: 5, Backoff: 10 * time.Second},
	Handler: "settle",
}

func main() {
	config := agent.Config{Jobs: []job.Spec{monthEnd}}
	flag.StringVar(&config.Node, "node", "", "the agent's name")
	flag.StringVar(&config.DataDir, "data-dir", "", "where the agent keeps its data")
	flag.StringVar(&config.Bind, "bind", agent.DefaultBind, "the address for other agents")
	flag.StringVar(&config.HTTPAddr, "http-addr", agent.DefaultHTTPAddr, "the address of the API")
	flag.DurationVar(&config.Lease, "lease", agent.DefaultLease, "how long a lost agent holds up its shards")
	peer := flag.String("join", "", "an agent of the cluster; without one, this agent founds it")
	if flag.Parse(); *peer == "" {
		config.BootstrapExpect = 1
	} else {
		config.RetryJoin = []string{*peer}
	}
	if err := serve(config); err != nil {
		log.Fatal(err)
	}
}

func serve(config agent.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()

	config.Handlers = map[string]job.Handler{"settle": settlement{db}}
	a, err := agent.Start(config)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-a.Done():
	}
	return a.Shutdown(context.Background())
}
