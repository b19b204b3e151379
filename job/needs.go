package job

import "slices"

// HandlerPrefix marks a handler's name among a job's Needs.
const HandlerPrefix = "handler:"

// Needs lists, sorted, what an agent must offer to run all of the job's actions:
// "exec", "http" and "handler:NAME".
func (s *Spec) Needs() []string {
	needs := s.appendNeeds(nil)
	needs = s.Teardown.appendNeeds(s.Setup.appendNeeds(needs))
	for _, hook := range [...]*Hook{s.Before, s.After} {
		if hook != nil {
			needs = hook.appendNeeds(needs)
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

func (a *Action) appendNeeds(needs []string) []string {
	switch {
	case a == nil:
	case a.Exec != nil:
		return append(needs, "exec")
	case a.HTTP != nil:
		return append(needs, "http")
	case a.Handler != "":
		return append(needs, HandlerPrefix+a.Handler)
	case a.Dataflow != nil:
		return a.Dataflow.Process.appendNeeds(a.Dataflow.Fetch.appendNeeds(needs))
	}
	return needs
}
