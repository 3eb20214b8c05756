package slurmjob

import (
	"regexp"
	"slices"
	"strings"
)

var constraintWord = regexp.MustCompile(`[][()&,|]|[^][()&,|]+`)

// satisfies reports whether a node with these features may be part of a job with this --constraint.
// Slurm reads & and | from left to right. A count, as in gpu*2, binds only some of a job's nodes.
func satisfies(features []string, constraint string) bool {
	if constraint == "" || strings.Contains(constraint, "*") {
		return true
	}
	type group struct{ holds, or bool }
	current := group{holds: true}
	var outer []group
	combine := func(holds bool) {
		if current.or {
			current.holds = current.holds || holds
		} else {
			current.holds = current.holds && holds
		}
	}
	for _, word := range constraintWord.FindAllString(constraint, -1) {
		switch word {
		case "&", ",", "|":
			current.or = word == "|"
		case "(", "[":
			outer = append(outer, current)
			current = group{holds: true}
		case ")", "]":
			if len(outer) == 0 {
				return true // Slurm will refuse it in its own words.
			}
			inner := current.holds
			current = outer[len(outer)-1]
			outer = outer[:len(outer)-1]
			combine(inner)
		default:
			combine(slices.Contains(features, word))
		}
	}
	return current.holds
}
