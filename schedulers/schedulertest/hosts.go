package schedulertest

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"benchctl/schedulers"
)

// optional returns the scheduler as one of the optional interfaces, or skips the clause.
func optional[Interface any](t *trial) Interface {
	scheduler, ok := t.scheduler.(Interface)
	if !ok {
		t.Skipf("the scheduler is no %v", reflect.TypeFor[Interface]())
	}
	return scheduler
}

// checkOptional is check for a method of an optional interface, which a plugin may lack.
func (t *trial) checkOptional(err error) {
	t.Helper()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	t.check(err)
}

func (t *trial) usableNames(hosts []schedulers.Host, err error) []string {
	t.Helper()
	t.checkOptional(err)
	var names []string
	for _, host := range hosts {
		if host.Usable {
			names = append(names, host.Name)
		}
	}
	if len(names) == 0 {
		t.Fatal("no usable host is listed")
	}
	return names
}

func (t *trial) queueHosts() []string {
	t.Helper()
	return t.usableNames(optional[schedulers.HostLister](t).Hosts(t.Context(), t.Request.Queue))
}

// hostOf runs a job on one host, and names that.
func (t *trial) hostOf(r schedulers.Request) string {
	t.Helper()
	r.Nodes = 1
	j := t.submit(r, `printf %s "${hosts[*]}" >hosts`)
	t.awaitEnd(j, schedulers.Completed)
	return j.read("hosts")
}

func testHosts(t *trial) {
	hosts := t.queueHosts()
	for count := 1; count <= min(2, len(hosts)); count++ {
		r := t.request()
		r.Hosts = hosts[len(hosts)-count:]
		if got := t.hostOf(r); !slices.Contains(r.Hosts, got) {
			t.Errorf("the job ran on %q, want one of %v", got, r.Hosts)
		}
	}
}

func testExclude(t *trial) {
	hosts := t.queueHosts()
	if len(hosts) < 2 {
		t.Skip("there is no host to spare")
	}
	// A scheduler that took no notice could hit one end of the list by chance, but not both.
	for _, excluded := range [][]string{hosts[1:], hosts[:len(hosts)-1]} {
		r := t.request()
		r.Hosts, r.Exclude = nil, excluded
		if got := t.hostOf(r); got == "" || slices.Contains(excluded, got) {
			t.Errorf("the job ran on %q, want none of %v", got, excluded)
		}
	}
}

func testPlacement(t *trial) {
	plain := t.request()
	usual, err := t.scheduler.Describe(plain)
	t.check(err)
	if usual.Allocation.SingleHost {
		t.Skip("there is only one place for a job")
	}
	reserved, ranked := plain, plain
	reserved.Reservation, ranked.QOS = "contract", "contract"
	for what, r := range map[string]schedulers.Request{"reservation": reserved, "QOS": ranked} {
		description, err := t.scheduler.Describe(r)
		if err == nil && reflect.DeepEqual(description, usual) {
			t.Errorf("a %s is neither described nor refused", what)
		}
	}
}

func testHostsFor(t *trial) {
	inQueue := t.queueHosts()
	for _, host := range t.usableNames(optional[schedulers.HostChooser](t).HostsFor(t.Context(), t.Request)) {
		if !slices.Contains(inQueue, host) {
			t.Errorf("%s is offered, but is not among %v", host, inQueue)
		}
	}
}

func testResolveHosts(t *trial) {
	names := append(t.queueHosts(), "contract-no-such-host")
	slices.Reverse(names)
	got, err := optional[schedulers.HostResolver](t).ResolveHosts(t.Context(), slices.Clone(names))
	t.checkOptional(err)
	if !slices.Equal(got, names) {
		t.Errorf("%v became %v", names, got)
	}
}

func testSharing(t *trial) {
	r := t.request()
	description, err := t.scheduler.Describe(r)
	t.check(err)
	if description.Allocation.Sharing == "" {
		t.Skip("the scheduler grants what is asked")
	}
	j := t.submit(r, "sharing() {\n"+description.Allocation.Sharing+"\n}\nsharing >why")
	t.awaitEnd(j, schedulers.Completed)
	if why := j.read("why"); strings.Count(why, "\n") > 1 {
		t.Errorf("the reason is more than one line: %q", why)
	}
}
