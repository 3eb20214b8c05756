package slurmjob

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchctl/schedulers"
)

// AccountingDeadline keeps a dead slurmdbd from failing a poll that the controller answered.
const AccountingDeadline = 15 * time.Second

// Job is a job as the controller or the accounting database lists it.
type Job struct {
	ID, Name, Dir, State string
	// Reason is a code, or the description that Slurm shows in its place.
	Reason string
	// Partitions, Required, Excluded and Constraint are in Slurm's notation.
	Partitions, Required, Excluded, Constraint string
	User, Account, QOS, Reservation            string
	// GPUs are per node. Minutes is zero for a job with no time limit.
	Nodes, GPUs, Minutes int
	// Size is any text that differs between jobs that ask for different CPUs or memory.
	Size string
	// Copies is the number of a federation's clusters that have the job. It is at most one outside a federation.
	Copies int
}

// shape is what decides whether a job can start.
func (j Job) shape() Job {
	j.ID, j.Name, j.Dir = "", "", ""
	return j
}

// Status reduces a job's state. It takes every pending job for one that will start.
func (j Job) Status() schedulers.Status {
	status := schedulers.Status{ID: j.ID, Reason: j.State}
	reason := j.Reason
	if reason == "None" {
		reason = ""
	}
	if reason != "" {
		status.Reason += ": " + reason
	}
	// Accounting says "CANCELLED by 0".
	switch word, _, _ := strings.Cut(j.State, " "); word {
	case "PENDING":
		status.State, status.Reason = schedulers.Pending, reason
	case "RUNNING":
		status.State, status.Reason = schedulers.Running, ""
	case "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING":
		status.State = schedulers.Running
	case "SUSPENDED", "STOPPED":
		status.State = schedulers.Suspended
	case "COMPLETED":
		status.State, status.Reason = schedulers.Completed, ""
	case "FAILED", "OUT_OF_MEMORY", "PREEMPTED", "LAUNCH_FAILED":
		status.State = schedulers.Failed
	case "TIMEOUT", "DEADLINE":
		status.State = schedulers.TimedOut
	case "CANCELLED":
		status.State, status.Reason = schedulers.Cancelled, j.State
	case "NODE_FAIL", "BOOT_FAIL":
		status.State = schedulers.NodeFailed
	case "REVOKED":
		status.State, status.Reason = schedulers.Running, "on another cluster of the federation"
	default: // CONFIGURING, REQUEUED and their kin
		status.State = schedulers.Pending
	}
	return status
}

// Listed is one of benchctl's jobs, as Slurm lists it.
type Listed struct {
	Token string
	Job
}

// Pick finds the wanted jobs in one of Slurm's lists. A federation revokes the copies of a job
// that another cluster has taken. Such a copy stands for the job only if the list has no other.
func Pick(all []Job, wanted []schedulers.Job) (ours []Listed) {
	finder := schedulers.NewFinder(wanted)
	live := map[string]bool{}
	for _, j := range all {
		if token, found := finder.Token(j.ID, j.Name, j.Dir); found {
			ours = append(ours, Listed{token, j})
			live[j.ID] = live[j.ID] || j.State != "REVOKED"
		}
	}
	return slices.DeleteFunc(ours, func(j Listed) bool { return j.State == "REVOKED" && live[j.ID] })
}

// Listing gives the jobs' states without asking why any of them waits.
func Listing(jobs []Listed) schedulers.Listing {
	listing := schedulers.Listing{}
	for _, j := range jobs {
		listing.Add(j.Token, j.Status())
	}
	return listing
}

// ToCancel lists the ids of the wanted jobs that are active, and of those that the list lacks altogether.
// Such a job has ended, or else Slurm hides it from this user, and then will say that it is not theirs to cancel.
func ToCancel(all []Job, wanted []schedulers.Job) []string {
	ids := Listing(Pick(all, wanted)).ActiveIDs(wanted)
	listed := map[string]bool{}
	for _, j := range all {
		listed[j.ID] = true
	}
	for _, job := range wanted {
		if IsID(job.ID) && !listed[job.ID] {
			ids = append(ids, job.ID)
		}
	}
	return slices.Compact(ids)
}

// IsID reports whether text can be a job's id.
func IsID(text string) bool {
	id, err := strconv.ParseUint(text, 10, 32)
	return err == nil && id > 0
}

// Missing lists the jobs that a listing lacks.
func Missing(listing schedulers.Listing, jobs []schedulers.Job) []schedulers.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job schedulers.Job) bool {
		return listing.Status(job).State != schedulers.Unknown
	})
}

// AddHistory adds the ended jobs among accounting's records. A job that the
// controller has forgotten is not active, whatever accounting last heard.
func AddHistory(listing schedulers.Listing, records []Job, wanted []schedulers.Job) {
	for _, j := range Pick(records, wanted) {
		if status := j.Status(); !status.State.Active() {
			listing.Add(j.Token, status)
		}
	}
}

// Judge gives the jobs' states, and finds those that can never start.
func (c *Cluster) Judge(ctx context.Context, jobs []Listed) schedulers.Listing {
	ctx, cancel := context.WithTimeout(ctx, AccountingDeadline)
	defer cancel()
	start := time.Now()
	// A new reason means that the cluster may have changed since it was last looked at.
	news := c.reasons.note(jobs, start)
	if news {
		c.forgetBefore(start)
	}
	hopeless := c.hopeless(ctx, jobs, news)
	// No job is given up for what may have been mended since it was learnt.
	if len(hopeless) > 0 && c.forgetBefore(start) {
		hopeless = c.hopeless(ctx, jobs, news)
	}
	hopelessCopies := map[string]int{}
	for _, j := range jobs {
		if _, ok := hopeless[j.shape()]; ok {
			hopelessCopies[j.ID]++
		}
	}
	listing := schedulers.Listing{}
	for _, j := range jobs {
		status := j.Status()
		if found, ok := hopeless[j.shape()]; ok && hopelessCopies[j.ID] >= j.Copies {
			status.State = schedulers.Impossible
			status.Reason = found.explain(status.Reason)
		} else if when := c.reservationStart(ctx, j.Job); when != "" {
			status.Reason += " (" + when + ")"
		}
		listing.Add(j.Token, status)
	}
	return listing
}

// hopeless maps the shapes of the jobs that can never start to their obstacles.
func (c *Cluster) hopeless(ctx context.Context, jobs []Listed, news bool) map[Job]obstacle {
	hopeless := map[Job]obstacle{}
	judged := map[Job]bool{}
	for _, j := range jobs {
		if j.State != "PENDING" || judged[j.shape()] {
			continue
		}
		judged[j.shape()] = true
		if found, ok := c.obstacle(ctx, j.Job, news); ok {
			hopeless[j.shape()] = found
		}
	}
	return hopeless
}

// explain adds to Slurm's reason. It leads with the code, by which the launcher knows a job that is too long.
func (o obstacle) explain(reason string) string {
	text := cmp.Or(o.code, reason, "Pending")
	if o.cause != "" {
		text += " (" + o.cause + ")"
	}
	return text + "; " + o.advice
}
