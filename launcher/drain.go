package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"benchctl/internal/hostlist"
	"benchctl/results/store"
	"benchctl/schedulers"
)

// maxReason is within the 512 characters that LSF allows a comment.
const maxReason = 500

// Drain is a host that a run has confirmed to be bad.
type Drain struct {
	Host    string   `json:"host"`
	Reason  string   `json:"reason"`
	Command []string `json:"command"`
	// Existing is why the host is already out of service, in which case it is left alone.
	Existing string `json:"existing,omitempty"`
	Done     bool   `json:"done"`
}

// PlanDrains lists a result's confirmed nodes. If they are more than a tenth of
// the hosts that were measured, and more than one, count must be their number.
func PlanDrains(r *store.Result, drainer schedulers.Drainer, count int) ([]Drain, error) {
	if r.Verdict == store.VerdictRunning {
		return nil, fmt.Errorf("run %s has not ended", r.Run)
	}
	drains, hosts, suspects := []Drain{}, []string{}, []string{}
	for _, f := range r.Findings {
		if f.Kind != store.NodeFinding || len(f.Hosts) != 1 {
			continue
		}
		suspects = append(suspects, f.Hosts[0])
		if f.Confirmed {
			reason := plainReason("benchctl " + r.Run + ": " + f.Evidence)
			drains, hosts = append(drains, Drain{Host: f.Hosts[0], Reason: reason, Command: drainer.DrainCommand(f.Hosts[0], reason)}), append(hosts, f.Hosts[0])
		}
	}
	measured := map[string]bool{}
	for _, c := range slices.Concat(r.Cases, r.Retests) {
		for _, host := range c.Hosts {
			if measured[host] = true; c.Shared && slices.Contains(suspects, host) {
				return nil, fmt.Errorf("run %s shared %s with other jobs, which may be what slowed it; sweep again on exclusive hosts", r.Run, host)
			}
		}
	}
	switch limit := max(len(measured)/10, 1); {
	case count != 0 && count != len(drains):
		return nil, fmt.Errorf("--count is %d, but the run confirms %d: %s", count, len(drains), hostlist.Compress(hosts))
	case count == 0 && len(drains) > limit:
		return nil, fmt.Errorf("%s are more than a tenth of the %d hosts, so they may share a cause; to drain them all the same, give --count %d",
			hostlist.Compress(hosts), len(measured), len(drains))
	}
	return drains, nil
}

// plainReason drops what scontrol and LSF's event log would take for the end of a value.
func plainReason(text string) string {
	plain := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`"'\|`, r) {
			return ' '
		}
		return r
	}, text))
	return string(plain[:min(len(plain), maxReason)])
}

// CanDrain is false for a plugin that does not offer draining.
func CanDrain(ctx context.Context, drainer schedulers.Drainer) bool {
	ctx, cancel := context.WithTimeout(ctx, callDeadline)
	defer cancel()
	_, err := drainer.AllHosts(ctx)
	return !errors.Is(err, errors.ErrUnsupported)
}

// CheckDrains fills in Existing. It fails if the scheduler does not know one of the hosts.
func CheckDrains(ctx context.Context, drainer schedulers.Drainer, drains []Drain) error {
	ctx, cancel := context.WithTimeout(ctx, callDeadline)
	defer cancel()
	hosts, err := drainer.AllHosts(ctx)
	if err != nil {
		return err
	}
	for i := range drains {
		n := slices.IndexFunc(hosts, func(host schedulers.Host) bool { return host.Name == drains[i].Host })
		if n < 0 {
			return fmt.Errorf("the scheduler has no host %s", drains[i].Host)
		}
		// LSF shows the comment of a closed host only in its long listing.
		if hosts[n].Reason != "" || !hosts[n].Usable {
			drains[i].Existing = unusable(hosts[n])
		}
	}
	return nil
}

// RunDrains drains the checked hosts that are in service, and goes on after an error.
func RunDrains(ctx context.Context, drainer schedulers.Drainer, drains []Drain) error {
	var errs []error
	for i := range drains {
		if d := &drains[i]; d.Existing == "" {
			call, cancel := context.WithTimeout(ctx, callDeadline)
			if err := drainer.Drain(call, d.Host, d.Reason); err != nil {
				errs = append(errs, fmt.Errorf("drain %s: %w", d.Host, err))
			} else {
				d.Done = true
			}
			cancel()
		}
	}
	return errors.Join(errs...)
}
