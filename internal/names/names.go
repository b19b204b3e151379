// Package names holds the rule for what an agent, a token or a user may be called.
package names

import (
	"regexp"
	"unicode/utf8"
)

// Rule says, for messages, what Valid accepts.
const Rule = `up to 128 letters, digits and "-_.@", starting with a letter, digit or "_"`

const maxLength = 128

// form leaves the length to Valid, since a counted repeat takes megabytes to compile.
// It allows marks, as which many scripts write their vowels.
var form = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.@-]*$`)

// Valid reports whether a name keeps to the Rule.
func Valid(name string) bool {
	return utf8.RuneCountInString(name) <= maxLength && form.MatchString(name)
}
