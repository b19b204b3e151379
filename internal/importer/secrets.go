package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shoaljob/shoal/job"
)

// credential matches the names of variables and headers that usually hold one.
var credential = regexp.MustCompile(`(?i)(passw(or)?d|_pass|_pwd|secret|token|(api|access|secret|private)[-_]?key|authorization|cookie)$`)

type namedSecret struct{ name, value string }

// Withhold stands an agent's variable in for a secret, since whoever may read a job must not
// learn it. Jobs that share a secret share the variable.
func (j *Job) Withhold(line int, name, value string) job.Secret {
	r, secret := j.report, namedSecret{name, value}
	if r.variableOf == nil {
		r.variableOf, r.variables = map[namedSecret]string{}, map[string]bool{}
	}
	variable, known := r.variableOf[secret]
	if !known {
		variable = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name + "_" + j.Name))
		for r.variables[variable] {
			variable += "_"
		}
		r.variableOf[secret], r.variables[variable] = variable, true
	}
	j.Warnf(line, "%s is a secret, and is not copied; give it to the agents as the variable %s", name, variable)
	return job.Secret{Env: variable}
}

func (j *Job) withholdCredentials() {
	if j.Exec != nil {
		j.Exec.SecretEnv = j.takeCredentials(j.Exec.Env)
	}
	if j.HTTP != nil {
		j.HTTP.SecretHeaders = j.takeCredentials(j.HTTP.Headers)
	}
}

func (j *Job) takeCredentials(plain map[string]string) map[string]job.Secret {
	secrets := map[string]job.Secret{}
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		if value := plain[name]; value != "" && credential.MatchString(name) {
			secrets[name] = j.Withhold(j.Line, name, value)
			delete(plain, name)
		}
	}
	return secrets
}
