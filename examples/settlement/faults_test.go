package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/test/rig"
)

// fewestOrders gives each shard a few batches between any two faults.
const fewestOrders = 100_000

var orders = flag.Int("orders", fewestOrders, "how many orders to settle under faults")

// TestMain lets the test binary stand in for the service.
func TestMain(m *testing.M) {
	if os.Getenv("SETTLEMENT_SERVICE") != "" {
		main()
		return
	}
	rig.Main(m)
}

func TestEveryOrderIsSettledOnceUnderFaults(t *testing.T) {
	t.Parallel()
	if *orders < fewestOrders {
		t.Fatalf("-orders must be %d at least", fewestOrders)
	}
	db := startDatabase(t, *orders)
	runs := settleUnderFaults(t, db, *orders)
	db.wantAllSettledOnce(*orders)

	attempts := map[string]int{}
	for _, run := range runs {
		for _, attempt := range append(run.Earlier, run.Attempt) {
			attempts[attempt.Outcome]++
		}
		if db.count(`SELECT count(*) FROM payouts WHERE run_id = $1`, run.RunID) != 1000/monthEnd.Shards {
			t.Errorf("%s has not made one payout to each of its merchants", run.RunID)
		}
	}
	if t.Logf("attempts: %v", attempts); attempts["moved"] == 0 || attempts[api.Lost] == 0 || attempts[api.Succeeded] != monthEnd.Shards {
		t.Error("the faults have not both moved and interrupted runs")
	}
}

// This shows that the faults bite, and that the audit can fail.
func TestWithoutTheFenceOrdersAreSettledTwice(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, fewestOrders)
	db.exec(`CREATE OR REPLACE FUNCTION holds_claim(int, bigint, text, int) RETURNS boolean LANGUAGE sql AS 'SELECT true'`)
	settleUnderFaults(t, db, fewestOrders)
	got := db.audit()
	if t.Logf("%+v", got); got.Repeated == 0 || got.WrongPayouts == 0 || got.CentsPaid <= got.CentsOwed {
		t.Error("the audit has found no double work")
	}
}

// settleUnderFaults runs the job once, on real processes, and returns the records of its runs.
func settleUnderFaults(t *testing.T, db *database, orders int) []api.Run {
	cluster, gate := rig.New(t, "-lease", "2s"), newGate(db, orders)
	a, b, c := addService(cluster, db, "a"), addService(cluster, db, "b"), addService(cluster, db, "c")
	cluster.Settle()
	a.Await(rig.Shards(monthEnd.Name), nil)
	began := time.Now()
	fire, err := a.Client().Trigger(t.Context(), monthEnd.Name, api.TriggerRequest{})
	rig.Check(t, err)

	gate.holdAt(10, "add two agents")
	d := addService(cluster, db, "d")
	addService(cluster, db, "e")
	cluster.Settle()

	gate.holdAt(30, "kill the leader, whose last writes then land with no checkpoint")
	a.Kill()

	gate.holdAt(50, "freeze the next leader, whose last writes wait until others have its shards")
	if gate.writes(b.Name) == 0 {
		t.Fatal("b has no write under way")
	}
	b.Signal(syscall.SIGSTOP)
	rig.Eventually(t, func() error {
		if n := gate.writes("%") - gate.writes(b.Name); n < monthEnd.Shards {
			return fmt.Errorf("the others have only %d shards", n)
		}
		return nil
	})

	gate.holdAt(70, "thaw the one, restart the other, and kill a third at full speed")
	b.Signal(syscall.SIGCONT)
	a.Start()
	cluster.Settle()
	gate.open()
	c.Kill()

	runs := awaitRuns(t, d.Client(), fire)
	t.Logf("done in %v", time.Since(began).Round(time.Millisecond))
	return runs
}

func addService(cluster *rig.Cluster, db *database, name string) *rig.Agent {
	service := cluster.Add(name)
	if founder := cluster.Agents[0]; founder != service {
		service.Flags = append(service.Flags, "-join", founder.Addr)
	}
	binary, err := os.Executable()
	rig.Check(db.t, err)
	service.Command = []string{binary}
	service.Env = []string{"SETTLEMENT_SERVICE=1", "DATABASE_URL=" + db.url, "PGAPPNAME=" + name}
	return service.Start()
}

func awaitRuns(t *testing.T, client *api.Client, fire *api.Fire) []api.Run {
	for status := new(api.FireStatus); !status.Done; {
		rig.Eventually(t, func() (err error) {
			status, err = client.Fire(t.Context(), fire.Job, fire.ID, time.Minute)
			return err
		})
	}
	history, err := client.History(t.Context(), api.HistoryQuery{Job: fire.Job, Fire: fire.ID})
	rig.Check(t, err)
	return history.Runs
}

// A gate holds each shard's writes inside the server, just ahead of the fence, as a slow network
// might. So the faults strike during the run, and at the worst moment, however fast the machine.
type gate struct {
	*database
	batchesPerShard int
}

func newGate(db *database, orders int) gate {
	for shard := range monthEnd.Shards {
		db.exec(fmt.Sprintf(`CREATE SEQUENCE writes_%d`, shard))
	}
	db.exec(`
		CREATE TABLE gate AS SELECT 0 AS allowed;
		ALTER FUNCTION holds_claim RENAME TO holds_claim_at_once;
		CREATE FUNCTION holds_claim(int, bigint, text, int) RETURNS boolean LANGUAGE plpgsql AS $$
		DECLARE
			number bigint := nextval('writes_' || $1);
		BEGIN
			WHILE number > (SELECT allowed FROM gate) LOOP
				PERFORM pg_sleep(0.02);
			END LOOP;
			RETURN holds_claim_at_once($1, $2, $3, $4);
		END $$`)
	return gate{db, orders / monthEnd.Shards / batchSize}
}

// holdAt lets the run go on, and returns when every shard is held at that part of its way.
func (g gate) holdAt(percent int, next string) {
	g.t.Helper()
	allowed := g.batchesPerShard * percent / 100
	g.exec(`UPDATE gate SET allowed = $1`, allowed)
	for held, written := 0, 0; held < monthEnd.Shards; {
		rig.Eventually(g.t, func() error { // whose patience starts afresh as long as there is progress
			before := written
			written = g.count(`SELECT coalesce(sum(last_value), 0) FROM pg_sequences`)
			held = g.count(`SELECT count(*) FROM pg_sequences WHERE last_value > $1`, allowed)
			if held < monthEnd.Shards && written == before {
				return fmt.Errorf("only %d shards have reached %d%%", held, percent)
			}
			return nil
		})
		time.Sleep(50 * time.Millisecond)
	}
	g.t.Logf("%d orders are settled: %s", g.count(`SELECT count(*) FROM ledger`), next)
}

func (g gate) open() { g.exec(`UPDATE gate SET allowed = $1`, math.MaxInt32) }

// writes counts the writes under way from the agents whose names match the pattern.
func (g gate) writes(pattern string) int {
	return g.count(`
		SELECT count(*) FROM pg_stat_activity
		WHERE state = 'active' AND query LIKE '%INTO ledger%' AND application_name LIKE $1 AND pid <> pg_backend_pid()`, pattern)
}
