package lsf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"benchctl/schedulers"
	"benchctl/schedulers/internal/command"
)

// Cancel implements schedulers.Scheduler.
func (s *Scheduler) Cancel(ctx context.Context, jobs []schedulers.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	wanted := newSearch(jobs)
	current, err := s.find(ctx, wanted)
	if err != nil {
		return err
	}
	listing := schedulers.Listing{}
	for _, job := range current {
		listing.Add(job.token, job.status())
	}
	for _, job := range jobs {
		if job.ID != "" || len(listing[job.Token]) > 0 {
			continue
		}
		// Another user's job has only its name to be found by.
		rows, err := s.bjobs(ctx, "-u", "all", "-J", job.Token)
		if err != nil {
			return err
		}
		for _, other := range wanted.pick(rows) {
			listing.Add(other.token, other.status())
		}
	}
	for ids := range slices.Chunk(listing.ActiveIDs(jobs), command.MaxIDs) {
		if err := bkill(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// bkill takes no notice of jobs that have ended meanwhile.
func bkill(ctx context.Context, ids []string) error {
	reply, err := run(ctx, append([]string{"bkill"}, ids...)...)
	if denial := firstDenial(reply.Stdout + "\n" + reply.Stderr); denial != "" {
		return fmt.Errorf("bkill: %s", denial)
	}
	if reply.Exit > 0 && strings.Contains(reply.Stderr, "Job <") && !saysAway(reply.Message()) {
		return nil
	}
	return err
}

// firstDenial finds the first line about a job that bkill has left as it was.
func firstDenial(output string) string {
	for line := range strings.Lines(output) {
		over := command.Mentions(line, "already finished", "No matching job", "is being", "has been terminated")
		if strings.HasPrefix(line, "Job <") && !over {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
