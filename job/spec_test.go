package job

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWithDefaultsIsCanonical(t *testing.T) {
	_, specs := everyKey(t)
	_, untouched := everyKey(t)
	for i, spec := range specs {
		full := spec.WithDefaults()
		if !reflect.DeepEqual(spec, untouched[i]) {
			t.Errorf("%s: the original changed", spec.Name)
		}
		if !reflect.DeepEqual(full.WithDefaults(), full) {
			t.Errorf("%s: a second pass changed it", spec.Name)
		}
		if err := full.Validate(); err != nil {
			t.Errorf("%s: %v", spec.Name, err)
		}
		var back Spec
		data, _ := json.Marshal(full)
		if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, full) {
			t.Errorf("%s: JSON changed it: %v", spec.Name, err)
		}
	}
}

func TestEqualIgnoresOnlyDefaultsAndEmpties(t *testing.T) {
	plain := Spec{Name: "j", HTTP: &HTTP{URL: "http://a"}}
	spelt := Spec{
		Name: "j", Shards: 1, Strategy: "balanced", Misfire: MisfireOnce, CatchUp: 24 * time.Hour, OnCrash: OnCrashRerun, MaxRecoveries: 3,
		Cron: []string{}, Calendar: &Calendar{}, Require: map[string]string{}, Notify: []Notify{},
		HTTP: &HTTP{URL: "http://a", Method: "get", TLS: &TLS{}},
	}
	if !plain.Equal(&spelt) {
		t.Error("defaults make a difference")
	}
	if spelt.HTTP.Method = "POST"; plain.Equal(&spelt) {
		t.Error("the method makes no difference")
	}
}

func TestProcessPostsByDefault(t *testing.T) {
	endpoint := Action{HTTP: &HTTP{URL: "http://a"}}
	flow := Spec{Dataflow: &Dataflow{Fetch: endpoint, Process: endpoint}}.WithDefaults().Dataflow
	if fetch, process := flow.Fetch.HTTP.Method, flow.Process.HTTP.Method; fetch != "GET" || process != "POST" {
		t.Errorf("fetch uses %s, and process %s", fetch, process)
	}
}

func TestNames(t *testing.T) {
	validate := func(name string) error { return (&Spec{Name: name, Handler: "h"}).Validate() }
	for _, name := range []string{"a", "9", "_x", "a.b-c_d", "结算", "हिन्दी", strings.Repeat("n", 128)} {
		if err := validate(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", "-a", ".", "..", "a/b", "a b", "a\n", "\xff", strings.Repeat("n", 129)} {
		if validate(name) == nil {
			t.Errorf("%q passes", name)
		}
	}
}

func TestValidateRefusesWhatAFileCannotSay(t *testing.T) {
	spec := Spec{
		Name: "j", Shards: -1, MaxParallel: -1, Timeout: 30, DependsOn: make([]string, maxUpstreams+1),
		Exec: &Exec{Shell: "true", Env: map[string]string{"A": "\xff"}},
	}
	err := fmt.Sprint(spec.Validate())
	for _, want := range []string{"shards: must be", "max_parallel: must be", "timeout: must be", "depends_on: has 1001", "exec.env: is not valid UTF-8"} {
		if !strings.Contains(err, want) {
			t.Errorf("no %q in: %s", want, err)
		}
	}
}

func TestNeeds(t *testing.T) {
	_, specs := everyKey(t)
	for i, want := range [][]string{{"exec", "handler:open-books", "http"}, {"exec", "http"}, {"exec"}, {"http"}} {
		if got := specs[i].Needs(); !slices.Equal(got, want) {
			t.Errorf("%s needs %v, want %v", specs[i].Name, got, want)
		}
	}
}

func TestRetryWait(t *testing.T) {
	capped := &Retry{Backoff: 10 * time.Second, MaxBackoff: time.Minute}
	for _, test := range []struct {
		retry    *Retry
		failures int
		want     time.Duration
	}{
		{nil, 1, 0},
		{&Retry{}, 1, time.Second},
		{&Retry{}, 1000, time.Hour},
		{&Retry{Backoff: 2 * time.Hour}, 5, 2 * time.Hour},
		{capped, 0, 10 * time.Second},
		{capped, 3, 40 * time.Second},
		{capped, 4, time.Minute},
	} {
		if got := test.retry.Wait(test.failures); got != test.want {
			t.Errorf("%+v after %d failures: got %v, want %v", test.retry, test.failures, got, test.want)
		}
	}
}
