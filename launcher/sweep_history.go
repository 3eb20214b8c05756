package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"benchctl/launcher/sweep"
	"benchctl/results/store"
)

// portVariable tells a case's ranks which adapter port to use.
const portVariable = "BENCHCTL_PORT"

// roundRecord is the event sweep.C.N: the Nth thing to have happened in the sweep that is case C.
type roundRecord struct {
	Job string `json:"job,omitempty"`
	// Hosts are those that a sweep of any hosts was first given, and Gone those that it has now lost.
	Hosts    []string          `json:"hosts,omitempty"`
	Gone     map[string]string `json:"gone,omitempty"`
	Outcomes []sweep.Outcome   `json:"outcomes,omitempty"`
	// Suspended counts the tests that were discarded and made again.
	Suspended int `json:"suspended,omitempty"`
	// Left counts the tests that are planned and not yet run.
	Left int  `json:"left,omitempty"`
	Late bool `json:"late,omitempty"`
	Done bool `json:"done,omitempty"`
}

// sweepHistory is the sum of a sweep's records.
type sweepHistory struct {
	records, left int
	suspended     int
	hosts         []string
	gone          map[string]string
	outcomes      []sweep.Outcome
	facts         map[string]store.Facts
	late, done    bool
}

func (h *sweepHistory) nextPath(r *Run, id int) string {
	return r.eventPath(fmt.Sprintf("sweep.%d.%d", id, h.records+1))
}

// read takes in the records that are new.
func (h *sweepHistory) read(r *Run, c *Case) error {
	for {
		var record roundRecord
		if err := store.ReadJSON(h.nextPath(r, c.ID), &record); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if slices.ContainsFunc(record.Outcomes, func(o sweep.Outcome) bool { return !c.Sweep.has(o.Test) }) {
			return fmt.Errorf("%s is damaged: it holds a test of another sweep", h.nextPath(r, c.ID))
		}
		h.add(record.withPaths(r.Dir.Resolver(r.ID)))
	}
}

func (record roundRecord) withPaths(change func(string) string) roundRecord {
	record.Outcomes = slices.Clone(record.Outcomes)
	for i := range record.Outcomes {
		record.Outcomes[i].Result = record.Outcomes[i].Result.WithPaths(change)
	}
	return record
}

func (s *Sweep) has(t sweep.Test) bool {
	return t.Subject >= 0 && t.Subject < len(s.Cases) && len(t.Hosts) == s.Subjects[t.Subject].Nodes
}

// append fails with fs.ErrExist if another process has added a record since the last read.
func (h *sweepHistory) append(r *Run, id int, record roundRecord) error {
	err := store.CreateJSON(h.nextPath(r, id), record.withPaths(r.Dir.Relative))
	if err == nil {
		h.add(record)
	}
	return err
}

func (h *sweepHistory) add(record roundRecord) {
	if h.records++; h.gone == nil {
		h.gone = map[string]string{}
	}
	if record.Hosts != nil {
		h.hosts = record.Hosts
	}
	maps.Copy(h.gone, record.Gone)
	h.suspended += record.Suspended
	h.left, h.late, h.done = record.Left, h.late || record.Late, record.Done
	for _, o := range record.Outcomes {
		o.Result.ID = len(h.outcomes) + 1
		h.outcomes = append(h.outcomes, o)
	}
}

// plan is the sweep's, with the real hosts and switches in place of those that were assumed.
func (h *sweepHistory) plan(r *Run, s *Sweep) *sweep.Plan {
	plan := s.Plan
	if h.hosts != nil {
		plan.Hosts, plan.Any = h.hosts, false
	}
	if s.SchedulersTopology {
		plan.Topology = r.topologyOr(plan.Topology)
	}
	return &plan
}

func (h *sweepHistory) progress(r *Run, outcomes []sweep.Outcome) sweep.Progress {
	g := sweep.Progress{Outcomes: outcomes, Gone: map[string]string{}, Late: h.late}
	maps.Copy(g.Gone, h.gone)
	// A host's facts are recorded before its first rank is, and never change.
	var news store.CaseResult
	for i := range outcomes {
		for _, host := range outcomes[i].Result.Hosts {
			if _, known := h.facts[host]; !known {
				news.Hosts = append(news.Hosts, host)
			}
		}
	}
	g.Facts = r.readFacts([]store.CaseResult{news})
	maps.Copy(g.Facts, h.facts)
	h.facts = g.Facts
	return g
}

// testCase is a subject confined to a test's hosts and port.
func (r *Run) testCase(s *Sweep, t sweep.Test) caseState {
	c := s.Cases[t.Subject]
	spec := *r.Specs[c.Spec]
	spec.Request.Exclude = nil
	spec.Request.Hosts, spec.Retries, spec.Serial = t.Hosts, 0, spec.Serial || t.Round == 0
	if c.hosts = t.Hosts; t.Port != "" {
		spec.Request.Env = map[string]string{portVariable: t.Port}
		maps.Copy(spec.Request.Env, r.Specs[c.Spec].Request.Env)
	}
	return caseState{Case: &c, spec: &spec}
}
