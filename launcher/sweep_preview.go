package launcher

import (
	"encoding/json"
	"fmt"
	"slices"

	"benchctl/internal/secret"
	"benchctl/launcher/sweep"
	"benchctl/results/store"
)

// Estimates has a sentence for each of the run's sweeps on what it will cost, retests aside.
func (r *Run) Estimates() (sentences []string) {
	const filesPerTest, filesPerJob, filesOfRun = 7, 6, 14
	for _, c := range r.Cases {
		if c.Sweep == nil {
			continue
		}
		s, whole, each := c.Sweep, r.Specs[c.Spec], r.Specs[c.Sweep.Cases[0].Spec]
		rounds := s.Survey(nil)
		tests := len(slices.Concat(rounds...))
		launches, files, seconds := fmt.Sprintf("up to %d steps in one job", s.steps()), tests*filesPerTest+len(rounds), len(s.Hosts)*whole.Seconds
		if s.PerJob {
			launches, files, seconds = fmt.Sprintf("%d jobs", tests), files+tests*filesPerJob, s.steps()*each.Seconds
		} else if s.Kind == sweep.Pairs {
			files = len(s.Hosts) + len(rounds)
		}
		text := fmt.Sprintf("sweep %s %s, %d measurements of %d hosts; %d rounds, %s, about %d files, at most %.1f node-hours",
			s.Kind, whole.Recipe, tests, len(s.Hosts), len(rounds), launches, files+len(s.Hosts)+filesOfRun, float64(seconds)/3600)
		if slices.Contains(s.Rails, sweep.AllRails) {
			text += "; then a survey on each rail that these rounds find"
		}
		sentences = append(sentences, text)
	}
	return sentences
}

// addPlannedTests lists a sweep's survey as pending cases.
func (r *Run) addPlannedTests(result *store.Result, c *Case, nextID *int) {
	var g sweep.Progress
	for _, t := range slices.Concat(c.Sweep.Survey(nil)...) {
		g.Outcomes = append(g.Outcomes, sweep.Outcome{Test: t, Result: r.describe(&c.Sweep.Cases[t.Subject], store.Pending, "")})
	}
	// Described as over, so that it makes way for its tests.
	addSweep(result, r.describe(c, store.Succeeded, ""), &c.Sweep.Plan, g, nextID)
	result.Untested = append(result.Untested, c.Sweep.AbsentHosts()...)
}

func (r *Run) hasSweep() bool {
	return slices.ContainsFunc(r.Cases, func(c *Case) bool { return c.Sweep != nil })
}

// sweepRecords are the files without which a sweep that is submitted by hand could not run or be followed.
func (r *Run) sweepRecords() (files []file) {
	if !r.hasSweep() {
		return nil
	}
	add := func(name string, value any) {
		text, _ := json.Marshal(secret.HideIn(r.secrets, value)) // Plain data, which Save would write in the same way.
		files = append(files, file{name, string(text) + "\n"})
	}
	for _, c := range r.Cases {
		if c.Sweep != nil && c.Sweep.PerJob {
			add(fmt.Sprint("events/added.", len(files)+1), addition{c.ID, c.Sweep.Survey(nil)[0]})
		}
	}
	first := r.withFirstTests()
	for _, job := range first.firstJobs(len(first.Cases)) {
		add("events/"+jobEvent(job.Number, "intent"), job)
	}
	add("run.json", r)
	return files
}

// withFirstTests is the run as its first jobs see it: a sweep that submits a job per test gives way to its first round.
func (r *Run) withFirstTests() *Run {
	first := *r
	first.Cases, first.Specs = slices.Clone(r.Cases), slices.Clone(r.Specs)
	for _, c := range r.Cases {
		if c.Sweep != nil && c.Sweep.PerJob {
			for _, t := range c.Sweep.Survey(nil)[0] {
				first.adopt(r.testCase(c.Sweep, t))
			}
		}
	}
	return &first
}
