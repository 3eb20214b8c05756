package launcher

import (
	"fmt"

	"benchctl/results/store"
)

// maxRelaunches bounds the further attempts of a case that the scheduler kept from starting, or suspended.
const maxRelaunches = 2

// srunFailed is what srun prints while Slurm's controller is away, or Open MPI, which hides srun's words.
const srunFailed = `^srun: error: Unable to (confirm allocation|create step)|RTE daemon has unexpectedly failed`

// suspendedReason is that of an attempt whose outcome was discarded.
const suspendedReason = "its job was suspended while it ran, so what it measured says nothing of the benchmark or its hosts"

// discardSuspended voids what a suspension may have caused: a slow value, a time-out or a broken connection.
// A success with nothing measured, such as a build's, stands.
func discardSuspended(outcome *store.CaseResult) {
	if outcome.State == store.Succeeded && len(outcome.Measurements) == 0 {
		return
	}
	outcome.State, outcome.Reason, outcome.Blame = store.Lost, suspendedReason, ""
	outcome.Measurements, outcome.Matrix, outcome.Links = nil, "", nil
}

func wasSuspended(outcome *store.CaseResult) bool {
	return outcome.Reason == suspendedReason
}

// spoiltByScheduler reports whether an attempt was suspended, or ran nothing because the scheduler would not
// start its ranks. Such an attempt is made again, and is not held against the case.
func (m *Monitor) spoiltByScheduler(c *caseState, outcome *store.CaseResult) bool {
	if c.Sweep != nil {
		return false
	}
	launchLog := m.run.Dir.Path("attempts", c.attempt.String(), "launch.out")
	return wasSuspended(outcome) || len(outcome.Ranks) == 0 && matches([]string{launchLog}, srunFailed)
}

// suspensionNotes tells of attempts that were discarded, since a host that freezes looks the same from inside a job.
func (m *Monitor) suspensionNotes() []string {
	count := 0
	for i := range m.cases {
		c := &m.cases[i]
		count += c.history.suspended
		if c.Sweep != nil {
			continue
		}
		for _, past := range c.past {
			record, _ := readFields(m.run.eventPath("case." + past.attempt.String()))
			if record["suspended"] != "" {
				count++
			}
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("a job was suspended, or its first host stood still; attempts discarded and made again: %d", count)}
}

// pastAttempt is one that a retry has superseded.
type pastAttempt struct {
	attempt attempt
	job     *job
}

// withEarlier adds a case's earlier attempts to its outcome, reading them from their files.
func (m *Monitor) withEarlier(c *caseState, outcome store.CaseResult) store.CaseResult {
	if c.Sweep != nil {
		return outcome
	}
	for _, past := range c.past {
		then := *c
		then.attempt, then.job = past.attempt, past.job
		if m.hasRecord(past.attempt) {
			if earlier, _ := m.examine(&then, true); !m.spoiltByScheduler(&then, earlier) {
				outcome.Earlier = append(outcome.Earlier, *earlier)
			}
		} else if past.job.closed != nil {
			outcome.Earlier = append(outcome.Earlier, *m.outcomeOfJob(&then))
		}
	}
	outcome.Flaky = outcome.State == store.Succeeded && len(outcome.Earlier) > 0
	return outcome
}
