package lsf

import (
	"context"

	"benchctl/schedulers"
)

// AllHosts implements schedulers.Drainer.
func (*Scheduler) AllHosts(ctx context.Context) ([]schedulers.Host, error) {
	all, err := bhosts(ctx)
	if err != nil {
		return nil, err
	}
	err = judgeLocks(ctx, all)
	return exported(all), err
}

// DrainCommand implements schedulers.Drainer.
func (*Scheduler) DrainCommand(host, reason string) []string {
	return []string{"badmin", "hclose", "-C", reason, host}
}

// Drain implements schedulers.Drainer.
func (s *Scheduler) Drain(ctx context.Context, host, reason string) error {
	_, err := run(ctx, s.DrainCommand(host, reason)...)
	return err
}
