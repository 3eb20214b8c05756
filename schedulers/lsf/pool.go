package lsf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"benchctl/internal/hostlist"
	"benchctl/schedulers"
)

// pool is what LSF tells of the hosts from which it would serve a request. What it does not tell is empty.
type pool struct {
	queue queue
	hosts []host
	// barred says why the request cannot have other hosts of the queue.
	barred   map[string]string
	machines map[string]machine
	gpus     map[string]int
	conf     map[string]string
}

// Hosts implements schedulers.HostLister.
func (s *Scheduler) Hosts(ctx context.Context, queue string) ([]schedulers.Host, error) {
	return s.HostsFor(ctx, schedulers.Request{Queue: queue})
}

// HostsFor implements schedulers.HostChooser.
func (*Scheduler) HostsFor(ctx context.Context, r schedulers.Request) ([]schedulers.Host, error) {
	p, err := listPool(ctx, r)
	return exported(p.hosts), err
}

func queueOf(r schedulers.Request) string { return arguments(r.Args).value("-q", r.Queue) }

func reservationOf(r schedulers.Request) string { return arguments(r.Args).value("-U", r.Reservation) }

// recentPool adds the hardware, and spares LSF the same questions for every job.
func (s *Scheduler) recentPool(ctx context.Context, r schedulers.Request) (pool, error) {
	allCPUs := r.CPUsPerTask == schedulers.AllCPUs
	question := fmt.Sprintf("%q %q %q %t %t %t", r.Queue, r.Reservation, r.Args, r.Exclusive, allCPUs, r.GPUs > 0)
	p, err := s.pools.Get(question, func() (pool, error) {
		p, err := listPool(ctx, r)
		if err != nil {
			return pool{queue: p.queue}, err
		}
		p.conf = readConf()
		p.machines, err = machines(ctx, r)
		if r.GPUs > 0 {
			p.gpus, _ = countGPUs(ctx)
		}
		return p, err
	})
	if errors.Is(err, errAway) {
		s.pools.Forget()
	}
	return p, err
}

func listPool(ctx context.Context, r schedulers.Request) (pool, error) {
	names := queueOf(r)
	queues, err := bqueues(ctx, names)
	if err != nil {
		return pool{}, err
	}
	p := pool{queue: queues[0], barred: map[string]string{}}
	if strings.TrimSpace(names) == "" {
		// LSF takes the first of its default queues that accepts the job.
		queues = slices.DeleteFunc(queues, func(q queue) bool { return !q.isDefault && q.name != p.queue.name })
	}
	for _, q := range queues {
		hosts, err := q.hosts(ctx)
		if err != nil {
			return p, err
		}
		listed := hostlist.Set(namesOf(p.hosts))
		p.hosts = append(p.hosts, slices.DeleteFunc(hosts, func(h host) bool { return listed[h.Name] })...)
	}
	if err := p.applySelection(ctx, arguments(r.Args).fixedSelection()); err != nil {
		return p, err
	}
	p.applyReservations(ctx, r)
	return p, judgeLocks(ctx, p.hosts)
}

// keepOnly bars the hosts that are not wanted.
func (p *pool) keepOnly(wanted func(name string) bool, why string) {
	var kept []host
	for _, h := range p.hosts {
		if wanted(h.Name) {
			kept = append(kept, h)
		} else {
			p.barred[h.Name] = why
		}
	}
	p.hosts = kept
}

func (p *pool) applySelection(ctx context.Context, selection string) error {
	if selection == "" {
		return nil
	}
	matching, err := bhosts(ctx, "-R", selection)
	if errors.Is(err, errAway) {
		return err
	}
	noneMatches := err == nil || strings.Contains(err.Error(), "Not enough host")
	if len(matching) > 0 || noneMatches {
		set := hostlist.Set(namesOf(matching))
		p.keepOnly(func(name string) bool { return set[name] }, "does not match --scheduler-arg -R "+selection)
	}
	// A selection that bhosts cannot read is left to bsub.
	return nil
}

func (p *pool) applyReservations(ctx context.Context, r schedulers.Request) {
	all := brsvs(ctx)
	if name := reservationOf(r); name != "" {
		i := slices.IndexFunc(all, func(own reservation) bool { return own.name == name })
		if i >= 0 && len(all[i].slots) > 0 {
			p.keepOnly(func(host string) bool { return all[i].slots[host] > 0 }, "is not in reservation "+name)
		}
		return
	}
	for _, other := range all {
		if other.openAt(time.Now()) {
			p.markReserved(other, r.Exclusive)
		}
	}
}

func (p *pool) markReserved(other reservation, exclusive bool) {
	for i := range p.hosts {
		h := &p.hosts[i]
		reserved := other.slots[h.Name]
		isFull := h.slots > 0 && reserved >= h.slots
		blocks := reserved > 0 && (exclusive || isFull)
		if h.Usable && blocks {
			h.Usable, h.Idle, h.State = false, false, "reserved"
			h.Reason = fmt.Sprintf("reservation %s, %s", other.name, other.window)
		}
	}
}
