package launcher

import (
	"cmp"
	"slices"

	"benchctl/internal/secret"
	"benchctl/results/store"
	"benchctl/schedulers"
	"benchctl/templates"
)

// Progress is a run at a glance.
type Progress struct {
	// Jobs holds every job so far.
	Jobs   []store.JobStatus
	Cases  int
	Ended  int
	Failed int
	// Trouble says why the scheduler is not taking jobs or answering.
	Trouble string
}

func (m *Monitor) observe() {
	if m.Observe == nil {
		return
	}
	progress := Progress{Jobs: m.jobStatuses(), Cases: len(m.cases), Trouble: m.trouble}
	for i := range m.cases {
		if c := &m.cases[i]; c.Sweep != nil {
			c.countTests(&progress)
		} else if c.final {
			progress.Ended++
			if c.outcome.State != store.Succeeded {
				progress.Failed++
			}
		}
	}
	m.Observe(progress)
}

func (m *Monitor) jobStatuses() []store.JobStatus {
	statuses := make([]store.JobStatus, len(m.jobs))
	for i, j := range m.jobs {
		state, reason := cmp.Or(j.status.State, schedulers.Pending), j.status.Reason
		switch {
		case j.closed != nil:
			state, reason = j.closed.State, j.closed.Reason
		case j.next == len(j.Attempts):
			state, reason = schedulers.Completed, ""
		case !j.ended.IsZero():
			state, reason = "ending", "waiting for its last files to appear"
		case j.unsubmitted():
			state, reason = "unsubmitted", ""
		case j.started && state != schedulers.Suspended:
			state, reason = schedulers.Running, ""
		}
		if j.script == "" {
			j.script = m.run.jobFile(j.Number, ".sh")
		}
		// A scheduler may quote the argument that it refuses.
		reason = secret.Hide(reason)
		statuses[i] = store.JobStatus{Number: j.Number, ID: j.id, State: string(state), Reason: reason, Cases: len(j.Attempts), Script: j.script}
		if c := &m.cases[j.Attempts[0].Case-1]; c.Sweep != nil && len(j.Attempts) == 1 {
			statuses[i].Cases = c.testsIn(j)
		}
	}
	return statuses
}

func (r *Run) emptyResult() *store.Result {
	return &store.Result{
		Format: Format, Run: r.ID, Dir: string(r.Dir), Created: r.Created, Command: r.Command, Scheduler: r.Settings.Scheduler, Trial: r.Trial,
		Notes: slices.Clone(r.Notes), Cases: make([]store.CaseResult, 0, len(r.Cases)),
	}
}

// describe gives what the plan alone says of a case.
func (r *Run) describe(c *Case, state store.State, reason string) store.CaseResult {
	spec := r.Specs[c.Spec]
	var line string
	if spec.Launcher != "" {
		command, _ := templates.Words(c.Command)
		line = spec.Launcher + " " + command
	}
	return store.CaseResult{
		Variant: c.Params["variant"], CommandLine: line,
		ID: c.ID, Recipe: spec.Recipe, Stack: spec.Stack, Params: c.Params, Repeat: c.Repeat,
		Nodes: spec.Request.Nodes, TasksPerNode: spec.Request.TasksPerNode, Benchmark: spec.Benchmark, Headline: spec.Headline,
		Command: c.Command, Script: r.Dir.Path("cases", c.Script), Image: spec.Image, State: state, Reason: reason,
	}
}

func (m *Monitor) resultOf(c *caseState) store.CaseResult {
	switch {
	case c.final:
		return m.withEarlier(c, *c.outcome)
	case c.ready && c.outcome != nil && wasSuspended(c.outcome):
		return m.run.describe(c.Case, store.Pending, "its job was suspended; benchctl wait runs it again")
	case c.job == nil || c.ready:
		return m.run.describe(c.Case, store.Pending, "not submitted yet")
	}
	return m.current(c)
}

// unjudged is the run's cases as they stand, with each sweep's tests in its place.
func (m *Monitor) unjudged() *store.Result {
	result, nextID := m.run.emptyResult(), len(m.cases)+1
	for i := range m.cases {
		if c := &m.cases[i]; c.Sweep != nil {
			addSweep(result, m.resultOf(c), c.history.plan(m.run, c.Sweep), m.sweepProgress(c), &nextID)
		} else if c.parent == 0 {
			result.Cases = append(result.Cases, m.resultOf(c))
		}
	}
	m.run.separateBuilds(result)
	return result
}

// result judges the run as it stands, and saves the result once it is final.
func (m *Monitor) result() (*store.Result, error) {
	result := m.unjudged()
	result.Jobs, result.Facts = m.jobStatuses(), m.run.readFacts(result.Cases)
	result.Notes = slices.Concat(result.Notes, m.sharingNotes(), m.suspensionNotes())
	if _, outlived := m.seen["outlived"]; outlived {
		result.Notes = append(result.Notes, "job "+m.jobs[0].id+", in which the run was made, ended before the run did")
	}
	if m.trouble != "" && m.unfinished > 0 {
		result.Notes = append(result.Notes, m.trouble)
	}
	if result.Judge(); m.run.Baseline != nil {
		if err := m.run.Baseline.apply(result); err != nil {
			return nil, err
		}
	}
	m.concludeLinktests(result)
	m.concludeSweeps(result)
	if result = result.WithoutSecrets(); m.unfinished > 0 {
		return result, nil
	}
	return m.save(result)
}
