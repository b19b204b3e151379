// Package command is Shoal's command line, one file per command. All but `agent` go through package api.
package command

import (
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/cli"

	"github.com/shoaljob/shoal/internal/build"
)

// commands lists every command. A group such as "jobs" does what its list command does.
func commands() map[string]command {
	return map[string]command{
		"agent":            &agentCommand{},
		"audit":            &audit{},
		"contexts":         &contextsList{},
		"contexts delete":  &contextsDelete{},
		"contexts list":    &contextsList{},
		"contexts set":     &contextsSet{},
		"contexts use":     &contextsUse{},
		"drain":            &drain{},
		"events":           &events{},
		"force-leave":      &forceLeave{},
		"info":             &info{},
		"jobs":             &jobsList{},
		"jobs apply":       &jobsApply{},
		"jobs backfill":    &jobsBackfill{},
		"jobs cancel":      &jobsCancel{},
		"jobs delete":      &jobsDelete{},
		"jobs export":      &jobsExport{},
		"jobs history":     &jobsHistory{},
		"jobs import":      &jobsImport{},
		"jobs list":        &jobsList{},
		"jobs logs":        &jobsLogs{},
		"jobs next":        &jobsNext{},
		"jobs pause":       &jobsPause{},
		"jobs plan":        &jobsPlan{},
		"jobs resume":      &jobsResume{},
		"jobs revert":      &jobsRevert{},
		"jobs status":      &jobsStatus{},
		"jobs trigger":     &jobsTrigger{},
		"jobs validate":    &jobsValidate{},
		"jobs versions":    &jobsVersions{},
		"join":             &join{},
		"keygen":           &keygen{},
		"keys":             &keysList{},
		"keys install":     &keysInstall{},
		"keys list":        &keysList{},
		"keys remove":      &keysRemove{},
		"keys use":         &keysUse{},
		"leave":            &leave{},
		"members":          &members{},
		"monitor":          &monitor{},
		"snapshot":         &snapshot{},
		"snapshot restore": &snapshotRestore{},
		"snapshot save":    &snapshotSave{},
		"status":           &status{},
		"tags":             &tags{},
		"tokens":           &tokensList{},
		"tokens create":    &tokensCreate{},
		"tokens list":      &tokensList{},
		"tokens revoke":    &tokensRevoke{},
		"ui":               &console{},
		"version":          &version{},
		"whoami":           &whoami{},
	}
}

// groups gives the synopsis of each command that stands for a group.
var groups = map[string]string{
	"contexts": "List, name and switch between clusters",
	"jobs":     "List, define, run and inspect jobs",
	"keys":     "List and rotate cluster keys",
	"snapshot": "Save or restore jobs, checkpoints and tokens",
	"tokens":   "List, create and revoke API tokens",
}

// Exit codes, beside 0.
const (
	exitFailed = 1
	// exitChanges tells a script that a plan is not empty.
	exitChanges = 2
	exitUnknown = 127
	// exitInterrupted is what shells report for a process that SIGINT ended.
	exitInterrupted = 130
)

// Main runs the command that args name, and returns the exit code.
func Main(args []string) int {
	t := newTerminal(os.Stdin, os.Stdout, os.Stderr)
	factories := map[string]cli.CommandFactory{}
	for name, cmd := range commands() {
		factories[name] = func() (cli.Command, error) { return newRunner(name, cmd, t), nil }
	}
	if len(args) > 0 && args[0] == "help" {
		args = append(args[1:], "-h")
	}
	app := &cli.CLI{
		Name: "shoal", Version: build.This().String(), Args: args, Commands: factories, Autocomplete: true,
		HelpFunc: mainHelp, HelpWriter: t.stdout, ErrorWriter: t.stderr,
	}
	if name := app.Subcommand(); name != "" && factories[name] == nil {
		if strings.HasPrefix(args[0], "-") {
			t.fail(fmt.Errorf("%s goes after the command; `shoal -h` lists those", args[0]))
		} else {
			t.fail(unknownCommand("", name))
		}
		return exitUnknown
	}
	code, err := app.Run()
	if err != nil {
		t.fail(err)
	}
	return code
}

func mainHelp(factories map[string]cli.CommandFactory) string {
	_, list, _ := strings.Cut(cli.BasicHelpFunc("shoal")(factories), "Available commands are:\n")
	return fmt.Sprintf(`Usage: shoal COMMAND [options] [arguments]

  Shoal runs scheduled jobs across a cluster. To try it: shoal agent -dev

Commands:

%s
Each command explains itself with -h. For tab completion, run: shoal -autocomplete-install`, list)
}
