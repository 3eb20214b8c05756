package launcher

import (
	"slices"

	"benchctl/results/store"
)

// grant is what a job found, as it started, that the scheduler had given it.
type grant struct {
	// sharing says why other jobs could use the hosts too. It is empty if they could not.
	sharing string
}

// grantOf reads a job's started event. It gives nil if the scheduler has no way to tell.
func grantOf(fields map[string]string) *grant {
	sharing, told := fields["shared"]
	if !told {
		return nil
	}
	return &grant{sharing}
}

// sharesHosts goes by what was granted and, until that is known, by what was asked for.
func (m *Monitor) sharesHosts(j *job) bool {
	if j.grant != nil {
		return j.grant.sharing != ""
	}
	return !j.Request.Exclusive && !m.run.Allocation.SingleHost
}

// wasShared reports whether others could use a case's hosts while it ran in this job.
func (m *Monitor) wasShared(j *job, outcome *store.CaseResult) bool {
	suspendedMeanwhile := j.suspended.After(outcome.Started) && j.suspended.Before(outcome.Ended)
	return m.sharesHosts(j) || suspendedMeanwhile
}

// sharingNotes says why hosts were shared, where the user did not ask for that.
func (m *Monitor) sharingNotes() (notes []string) {
	if m.shared {
		notes = append(notes, "the queue takes no exclusive jobs, so the hosts were shared")
	}
	for _, j := range m.jobs {
		note := ""
		switch {
		case !j.suspended.IsZero():
			note = "a job was suspended while it ran; the case that it interrupted is labelled shared"
		case j.Request.Exclusive && m.sharesHosts(j):
			note = "the hosts were shared: " + j.grant.sharing
		}
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes[:min(len(notes), maxSharingNotes)]
}

// maxSharingNotes keeps a run of many jobs from having a note for each.
const maxSharingNotes = 3
