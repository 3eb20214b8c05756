package launcher

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"benchctl/schedulers"
	"benchctl/templates"
)

// Seconds that a job needs besides its cases' own limits.
const (
	jobOverhead  = 30
	caseOverhead = 2
	pullOverhead = 600
)

// attempt is one try at a case. Its name is the same in every job that it is packed into.
type attempt struct {
	Case   int `json:"case"`
	Number int `json:"number"`
	// Test counts the tests that a sweep's driver runs within its own attempt.
	Test int `json:"-"`
}

func (a attempt) String() string {
	name := strconv.Itoa(a.Case) + "." + strconv.Itoa(a.Number)
	if a.Test > 0 {
		name += "-" + strconv.Itoa(a.Test)
	}
	return name
}

// intent is a job as recorded before the scheduler hears of it.
type intent struct {
	Number   int                `json:"number"`
	Attempts []attempt          `json:"attempts"`
	Request  schedulers.Request `json:"request"`
	// Serial jobs run one at a time.
	Serial bool `json:"serial,omitempty"`
	// Absent says why hosts of a sweep were left out of this job.
	Absent map[string]string `json:"absent,omitempty"`
	// Host and PID are the launcher that means to submit it.
	Host string `json:"host"`
	PID  int    `json:"pid"`

	seconds int
	pulls   bool
}

// pack groups attempts with equal resources into jobs, keeping their order. The jobs are not yet numbered.
// With shared set, the queue has refused to hand out whole hosts. Cases share a job up to jobTime.
func (r *Run) pack(attempts []attempt, shared bool, jobTime time.Duration) []*intent {
	type kind struct {
		request string
		serial  bool
	}
	var jobs []*intent
	kinds, filling := map[*Spec]kind{}, map[kind]*intent{}
	oneMachine, limit := r.Allocation.SingleHost, int(jobTime.Seconds())
	for _, a := range attempts {
		spec := r.Specs[r.Cases[a.Case-1].Spec]
		request := spec.Request
		request.Exclusive = request.Exclusive && !shared
		k, known := kinds[spec]
		if !known {
			// One machine has no queue and no limits, so a single job does for all.
			k.serial = oneMachine || r.Allocation.OneAtATime || spec.Serial || spec.Solitary && !request.Exclusive
			if !oneMachine {
				text, _ := json.Marshal(request)
				k.request = string(text)
			}
			kinds[spec] = k
		}
		job := filling[k]
		if job == nil || len(job.Attempts) == r.Settings.CasesPerJob || !oneMachine && job.secondsWith(spec) > limit {
			job = &intent{Request: request, Serial: k.serial, seconds: jobOverhead}
			jobs, filling[k] = append(jobs, job), job
		}
		job.Attempts, job.seconds, job.pulls = append(job.Attempts, a), job.secondsWith(spec), job.pulls || spec.Pulls
		job.Request.Minutes = (job.seconds + 59) / 60
	}
	return jobs
}

func (j *intent) secondsWith(spec *Spec) int {
	if spec.Pulls && !j.pulls {
		return j.seconds + spec.Seconds + spec.HookSeconds + caseOverhead + pullOverhead
	}
	return j.seconds + spec.Seconds + spec.HookSeconds + caseOverhead
}

// firstJobs packs up to limit cases as if all were ready and none would fail.
func (r *Run) firstJobs(limit int) []*intent {
	var attempts []attempt
	for _, c := range r.Cases {
		if len(attempts) < limit && (c.Sweep == nil || !c.Sweep.PerJob) {
			attempts = append(attempts, attempt{Case: c.ID, Number: 1})
		}
	}
	jobs := r.pack(attempts, false, time.Duration(r.Settings.JobTime))
	for i, job := range jobs {
		job.Number = i + 1
	}
	return jobs
}

func (r *Run) token(job int) string { return r.Token + "-" + strconv.Itoa(job) }

func (r *Run) jobFile(job int, extension string) string {
	return r.Dir.Path("jobs", strconv.Itoa(job)+extension)
}

// jobRequest adds a job's name and paths to a request.
func (r *Run) jobRequest(request schedulers.Request, job int) schedulers.Request {
	request.Token, request.Dir = r.token(job), string(r.Dir)
	request.Script, request.Output = r.jobFile(job, ".sh"), r.jobFile(job, ".out")
	return request
}

func (r *Run) renderJob(set *templates.Set, scheduler schedulers.Scheduler, job *intent) (string, schedulers.Description, error) {
	data := templates.Job{Number: job.Number, Library: r.Dir.Path("lib.sh"), Request: r.jobRequest(job.Request, job.Number)}
	described, err := scheduler.Describe(data.Request)
	if err != nil {
		return "", described, err
	}
	data.Steps = slices.Grow(data.Steps, len(job.Attempts))
	for _, a := range job.Attempts {
		c := r.Cases[a.Case-1]
		data.Hooks = data.Hooks || r.Specs[c.Spec].HookSeconds > 0
		data.Steps = append(data.Steps, templates.Step{Script: c.Script, Attempt: a.String(), Recipe: r.Specs[c.Spec].Recipe, Hosts: c.hosts})
	}
	script, err := set.Job(described.Directives, data)
	if err != nil {
		err = fmt.Errorf("job script: %w", err)
	}
	return script, described, err
}
