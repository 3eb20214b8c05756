package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"benchctl/internal/hostlist"
	"benchctl/launcher/sweep"
	"benchctl/recipes"
	"benchctl/schedulers"
	"benchctl/templates"
)

const (
	// retestAllowance is how many retests a sweep's job asks time and steps for.
	retestAllowance = 24
	// usualRoundSeconds is what a round is assumed to take when the worst case would make too long a job.
	usualRoundSeconds = 60
)

// Sweep makes a case stand for many tests. To the monitor it is one case, whose script starts the
// driver; or, with PerJob, one that gets no job itself and adds a case to the run for each test.
type Sweep struct {
	sweep.Plan
	// Cases holds each subject as a case of its own.
	Cases []Case `json:"cases"`
	// SchedulersTopology is set if the user gave none, so that what a job records replaces the plan's.
	SchedulersTopology bool `json:"schedulers_topology,omitempty"`
}

// planSweep makes one case of an entry, whatever its parameters.
func (p *planner) planSweep(entry *Entry) ([]Case, error) {
	s := &Sweep{Plan: sweep.Plan{Options: *entry.Sweep}}
	if err := s.Options.Validate(); err != nil {
		return nil, err
	}
	if s.Kind != sweep.Nodes && cmp.Or(entry.Recipe.Launch, recipes.Once) == recipes.Once {
		return nil, errors.New("it runs on one host only (launch: once), so only `sweep nodes` applies")
	}
	s.Seed = cmp.Or(s.Seed, uint64(p.run.Created.UnixNano())>>12)
	s.Sizes = slices.Compact(slices.Sorted(slices.Values(s.Sizes)))
	if s.Against != "" {
		s.Against = ResolveHosts(context.Background(), p.scheduler, []string{s.Against})[0]
	}
	where, single := p.Where, *entry
	p.Where.Hosts, single.Sweep, p.rails = nil, nil, p.rails || len(s.Rails) > 0
	defer func() { p.Where = where }()
	for _, size := range map[sweep.Kind][]int{sweep.Nodes: {1}, sweep.Pairs: {2}, sweep.Scale: s.Sizes}[s.Kind] {
		single.Resources.Nodes = size
		cases, err := p.planEntry(&single)
		if err != nil {
			return nil, err
		}
		for _, c := range cases {
			s.Cases, s.Subjects = append(s.Cases, c), append(s.Subjects, sweep.Subject{Nodes: size, Serial: p.run.Specs[c.Spec].Serial})
		}
	}
	whole := *p.run.Specs[s.Cases[0].Spec]
	whole.Request.Hosts, whole.Request.Nodes, whole.Request.SurviveNodeFailure = where.Hosts, entry.Resources.Nodes, true
	// A host that is about to be reserved is of no use to a job that would run into the reservation.
	whole.Request.Minutes = p.likelyMinutes(s, whole.Seconds)
	if err := p.scout(s, &whole.Request); err != nil {
		return nil, err
	}
	rounds := len(s.Survey(nil))
	worst := (rounds + retestAllowance) * (whole.Seconds + caseOverhead)
	likely := rounds*min(whole.Seconds, usualRoundSeconds) + 2*whole.Seconds
	if whole.Retries = 0; len(s.Rails) > 0 && s.Rails[0] == sweep.AllRails {
		worst, likely = 8*worst, 8*likely
	}
	whole.Seconds = min(worst, max(likely, int(time.Duration(p.run.Settings.JobTime).Seconds())-jobOverhead-caseOverhead))

	c := s.Cases[0]
	c.Spec, c.Params, c.Sweep, c.Script = len(p.run.Specs), nil, s, strconv.Itoa(len(p.run.files)+1)+".sh"
	p.run.Specs = append(p.run.Specs, &whole)
	p.run.files = append(p.run.files, file{"cases/" + c.Script, templates.Sweep(whole.Seconds)})
	if !s.PerJob {
		p.stages = true
	}
	return []Case{c}, nil
}

// likelyMinutes is about what one of a sweep's jobs will ask for, before its hosts are known.
func (p *planner) likelyMinutes(s *Sweep, testSeconds int) int {
	seconds := testSeconds + caseOverhead
	if !s.PerJob {
		seconds = min((sweep.DefaultRounds+retestAllowance)*seconds, int(time.Duration(p.run.Settings.JobTime).Seconds()))
	}
	return (seconds + 59) / 60
}

// scout chooses the sweep's hosts, and makes request ask for them.
func (p *planner) scout(s *Sweep, request *schedulers.Request) error {
	ctx, cancel := context.WithTimeout(context.Background(), callDeadline)
	defer cancel()
	if s.Kind == sweep.Scale {
		request.Nodes = s.Fewest()
	}
	if p.run.Allocation.SingleHost {
		request.Nodes = cmp.Or(request.Nodes, 1)
	}
	named, count := request.Hosts, request.Nodes
	if len(named) > 0 && count > len(named) {
		return fmt.Errorf("%d nodes were asked for, but --hosts names %d", count, len(named))
	}
	if count > 0 && count != len(named) && !s.PerJob && s.Against == "" {
		s.Any = true
		for n := range count {
			s.Hosts = append(s.Hosts, "host"+strconv.Itoa(n+1))
		}
	} else if err := listHosts(ctx, p.scheduler, s, request); err != nil {
		return err
	}
	if err := s.Validate(); err != nil {
		return err
	}
	if s.Topology == "" && s.Kind == sweep.Pairs {
		s.Topology, s.SchedulersTopology = p.topology(), true
	}
	if limiter, ok := p.scheduler.(schedulers.StepLimiter); ok && !s.PerJob {
		steps := s.steps() + 2*retestAllowance
		if limit, err := limiter.MaxSteps(ctx); err == nil && steps > limit {
			return fmt.Errorf("the sweep needs about %d job steps, and MaxStepCount is %d; %s", steps, limit, sweep.TooLarge)
		}
	}
	return nil
}

func listHosts(ctx context.Context, scheduler schedulers.Scheduler, s *Sweep, request *schedulers.Request) error {
	named, count := request.Hosts, request.Nodes
	s.Hosts, s.Named, s.Absent = named, len(named) > 0 && (count == 0 || count == len(named)), map[string]string{}
	listed, err := queueHosts(ctx, scheduler, *request)
	if err != nil && len(named) == 0 {
		return fmt.Errorf("cannot list the queue's hosts, so give --hosts or --nodes: %w", err)
	}
	var gpus map[string]int
	if counter, ok := scheduler.(schedulers.GPUCounter); ok && request.GPUs > 0 {
		gpus, _ = counter.GPUs(ctx) // If it fails, the scheduler will refuse the job in its own words.
	}
	if len(named) == 0 {
		s.Hosts = hostlist.Without(namesOf(listed), request.Exclude)
	}
	states := byShortName(listed)
	for _, name := range s.Hosts {
		host, known := states[hostlist.ShortName(name)]
		have, counted := gpus[name]
		switch {
		case len(listed) > 0 && !known && len(request.Args) == 0: // Arguments may choose another queue.
			return fmt.Errorf("%s is not a host of %s", name, poolOf(*request))
		case known && !host.Usable:
			s.Absent[name] = unusable(host)
		case counted && have < request.GPUs:
			s.Absent[name] = fmt.Sprintf("has %d GPUs, not %d", have, request.GPUs)
		}
	}
	s.Hosts = slices.DeleteFunc(slices.Clone(s.Hosts), func(name string) bool { return s.Absent[name] != "" })
	if count > 0 && count < len(s.Hosts) {
		rank := func(name string) int {
			return btoi(name != s.Against) + btoi(!states[hostlist.ShortName(name)].Idle && name != s.Against)
		}
		slices.SortStableFunc(s.Hosts, func(a, b string) int { return rank(a) - rank(b) })
		s.Hosts, s.Absent = slices.SortedFunc(slices.Values(s.Hosts[:count]), hostlist.Compare), nil
	}
	request.Hosts, request.Nodes, request.Exclude = s.Hosts, len(s.Hosts), nil
	return nil
}

// chooseHostsAgain brings a rerun's sweeps up to date, so that a host that is back in service is tested.
func (r *Run) chooseHostsAgain(ctx context.Context, scheduler schedulers.Scheduler) error {
	r.Specs = slices.Clone(r.Specs)
	for _, c := range r.Cases {
		if c.Sweep == nil || c.Sweep.Any {
			continue
		}
		s, spec := *c.Sweep, *r.Specs[c.Spec]
		spec.Request.Hosts = slices.SortedFunc(slices.Values(slices.Concat(s.Hosts, s.AbsentHosts())), hostlist.Compare)
		spec.Request.Nodes = 0
		if s.Kind == sweep.Scale {
			spec.Request.Nodes = s.Fewest()
		}
		if err := listHosts(ctx, scheduler, &s, &spec.Request); err != nil {
			return err
		}
		if err := s.Validate(); err != nil {
			return err
		}
		s.Named = c.Sweep.Named
		c.Sweep, r.Specs[c.Spec] = &s, &spec
	}
	return nil
}

func btoi(set bool) int {
	if set {
		return 1
	}
	return 0
}

// steps counts the survey's launches, allowing one for each host of each test, as mpirun makes.
func (s *Sweep) steps() (steps int) {
	for _, round := range s.Survey(nil) {
		for _, t := range round {
			steps += len(t.Hosts)
		}
	}
	return steps
}

func (s *Sweep) sound(r *Run) bool {
	return len(s.Cases) > 0 && len(s.Cases) == len(s.Subjects) && s.Validate() == nil && !slices.ContainsFunc(s.Cases, func(c Case) bool {
		return c.Spec < 0 || c.Spec >= len(r.Specs) || r.Specs[c.Spec] == nil || len(c.Command) == 0
	})
}

// scripts lists the files in cases/ that a case runs.
func (c *Case) scripts() []string {
	names := []string{c.Script}
	if c.Sweep != nil {
		for _, subject := range c.Sweep.Cases {
			names = append(names, subject.Script)
		}
	}
	return names
}
