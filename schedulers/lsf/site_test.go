package lsf

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"benchctl/schedulers"
)

const (
	printHosts = `echo $LSB_MCPU_HOSTS`
	printCores = `echo $LSB_BIND_CPU_LIST`
)

func allCPUs(nodes int, hosts ...string) schedulers.Request {
	return schedulers.Request{Queue: "qa", Nodes: nodes, Hosts: hosts, CPUsPerTask: schedulers.AllCPUs, Exclusive: true}
}

func TestAllCPUsAreAllWhereJobsAreBoundToCores(t *testing.T) {
	c := onLSF(t)
	c.set("affinity", "")
	c.expect(allCPUs(1), printCores, "0,1,2,3")
	c.expect(allCPUs(2), printHosts, "node1 4 node2 4")

	c.set("slots", "4 node1=6")
	c.expect(allCPUs(1), printCores, "0,1,2,3,4,5")
	c.expect(allCPUs(2, "node2", "node3"), printHosts, "node2 4 node3 4")
	c.expectRefusal(allCPUs(2), "4 to 6 cores", "--hosts")

	c.set("slots", "8")
	c.set("cores", "4")
	c.set("threads", "2")
	c.expect(allCPUs(1), printCores, "0,1,2,3")

	c.set("task-limit", "2")
	c.expectRefusal(allCPUs(1), "Too many processors", "--cpus-per-task")
}

func TestAllCPUsNeedNotAllSlotsWhereJobsAreNotBound(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("slots", "4 node1=6")
		c.expect(allCPUs(2), printHosts, "node1 4 node2 4")
		c.set("task-limit", "2")
		c.expect(allCPUs(2), printHosts, "node1 1 node2 1")
	})
}

func TestAllCPUsAreNotGuessedInAnOutage(t *testing.T) {
	c := onLSF(t)
	c.set("outage", "")
	if _, err := c.try(allCPUs(1), "true"); !errors.Is(err, schedulers.ErrBusy) {
		t.Errorf("got %v", err)
	}
	if err := os.Remove(c.dir + "/outage"); err != nil {
		t.Fatal(err)
	}
	c.expect(allCPUs(1), printHosts, "node1 4")
}

func TestTheSiteFileIsRead(t *testing.T) {
	c := onLSF(t)
	t.Setenv("LSF_ENVDIR", c.dir)
	c.set("lsf.conf", "LSF_CGROUP_CORE_AUTO_CREATE=Y # for all\nLSB_MAX_ASKED_HOSTS_NUMBER=\"2\"\n")
	c.set("max-asked", "2")
	c.set("slots", "4 node1=6")
	c.expectRefusal(allCPUs(2), "4 to 6 cores")
	three := schedulers.Request{Nodes: 3, Hosts: []string{"node1", "node3", "node4"}}
	c.expect(three, printHosts, "node1 1 node3 1 node4 1")
}

func TestMemoryAndGPUsAreForEachHost(t *testing.T) {
	c := onLSF(t)
	r := schedulers.Request{Nodes: 2, TasksPerNode: 4, MemoryMiB: 1000, GPUs: 4}
	c.set("memory", "2000")
	c.set("gpus", "4")
	c.set("old-fix-pack", "")
	c.set("queue-memlimit", "1500")
	c.expect(r, printHosts, "node1 4 node2 4")

	c = onLSF(t)
	c.set("memory", "2000")
	c.set("gpus", "4")
	c.set("per-task", "")
	c.set("job-memlimit", "900")
	c.expect(r, "sleep 0.3; "+printHosts, "node1 4 node2 4")
	c.expectRefusal(schedulers.Request{MemoryMiB: 3000}, "node1 has less than 3000 MiB", "--memory")
	c.expectRefusal(schedulers.Request{GPUs: 8}, "node1 has 4 GPUs, not 8", "--gpus")
}

func TestAFastHostDoesNotShortenTheRunLimit(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("speed", "node2=6000")
		c.expect(schedulers.Request{Minutes: 1, Hosts: []string{"node2"}}, "sleep 0.3; echo done", "done")
	})
}

func TestARerunnableQueueDoesNotRunAJobAgain(t *testing.T) {
	c := onLSF(t)
	c.set("rerunnable", "")
	job := c.submit(schedulers.Request{}, "sleep 30")
	c.set("down", "node1")
	c.await(job, schedulers.NodeFailed, "")
}

func TestWhatOpenLavaWouldMisreadIsRefused(t *testing.T) {
	c := onLSF(t)
	c.set("openlava", "")
	c.expectRefusal(schedulers.Request{GPUs: 1}, "OpenLava", "--gpus")
	c.expectRefusal(schedulers.Request{MemoryMiB: 1}, "OpenLava", "--memory")
	c.expectRefusal(schedulers.Request{Reservation: "r"}, "OpenLava", "--reservation")
}

func nodes(from, to int) (names []string) {
	for i := from; i <= to; i++ {
		names = append(names, fmt.Sprint("node", i))
	}
	return names
}

func TestMoreHostsThanBsubCanName(t *testing.T) {
	const summary = `set -- $LSB_MCPU_HOSTS; echo $(($# / 2)) $1 ${@: -2:1}`
	c := onLSF(t)
	c.set("hosts", "1300")
	c.expect(schedulers.Request{Nodes: 1298, Hosts: nodes(3, 1300)}, summary, "1298 node3 node1300")
	c.expect(schedulers.Request{Nodes: 600, Hosts: nodes(101, 700)}, summary, "600 node101 node700")
	c.expect(schedulers.Request{Nodes: 2, Exclude: nodes(1, 1200)}, summary, "2 node1201 node1202")
	c.expectRefusal(schedulers.Request{Nodes: 601, Hosts: append(nodes(1, 600), "nohost")}, "nohost is not a host")
}

func TestExcludedHostsAreNotUsed(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("alias", "node%d-ib")
		c.expect(schedulers.Request{Exclude: []string{"rack1", "node3"}}, printHosts, "node4-ib 1")
		withOwnSelection := schedulers.Request{Exclude: []string{"node1"}, Args: []string{"-R", "select[rack1]"}}
		c.expect(withOwnSelection, printHosts, "node2-ib 1")
		c.expectRefusal(schedulers.Request{Nodes: 3, Exclude: []string{"rack1"}}, "--exclude leaves 2")
	})
}

func TestGroupsAndAliasesAreResolved(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("alias", "ib%d")
		got, err := c.s.ResolveHosts(c.Context(), []string{"node4", "nohost", "rack1", "ib3", "node1", "-V"})
		if want := []string{"ib4", "nohost", "ib1", "ib2", "ib3", "-V"}; !slices.Equal(got, want) {
			c.Errorf("got %q, %v", got, err)
		}
	})
}

func (c *cluster) expectHosts(r schedulers.Request, want string) {
	c.Helper()
	hosts, err := c.s.HostsFor(c.Context(), r)
	var got []string
	for _, h := range hosts {
		got = append(got, fmt.Sprint(h.Name, "=", h.Usable))
	}
	if strings.Join(got, " ") != want {
		c.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestReservations(t *testing.T) {
	c := onLSF(t)
	c.set("reservation", "bench#0 node2 node4")
	inside := schedulers.Request{Reservation: "bench#0", Nodes: 2}
	c.expect(inside, printHosts, "node2 1 node4 1")
	c.expectHosts(inside, "node2=true node4=true")
	c.expectHosts(schedulers.Request{Args: []string{"-U", "bench#0"}}, "node2=true node4=true")
	c.expectHosts(schedulers.Request{}, "node1=true node2=false node3=true node4=false")
	c.expectRefusal(schedulers.Request{Reservation: "bench#0", Nodes: 3}, "the reservation has 2")
	c.expectRefusal(schedulers.Request{Reservation: "bench#0", Hosts: []string{"node1"}}, "node1 is not in reservation")
	c.expectRefusal(schedulers.Request{Hosts: []string{"node2"}}, "node2 is in reservation bench#0", "--reservation")
	c.expectRefusal(schedulers.Request{Reservation: "other"}, "--reservation")
}

func TestTheUsersArgumentsChooseHosts(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.expectHosts(schedulers.Request{Args: []string{"-q", "short"}}, "node1=true node2=true")
		c.expectHosts(schedulers.Request{Args: []string{"-R", "rack1"}}, "node1=true node2=true")
		c.expectRefusal(schedulers.Request{Nodes: 3, Args: []string{"-R", "rack1"}}, "its -R leaves 2")
	})
}

func TestALockedHostIsNotAwaited(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.expect(schedulers.Request{Queue: "qa", Exclusive: true}, printHosts, "node1 1")
		c.set("hold", "")
		waiting := c.submit(schedulers.Request{Hosts: []string{"node3"}}, "true")
		// The lock on node1 may be that of the job that has just ended.
		c.set("locked", "node1 node3")
		c.expectHosts(schedulers.Request{}, "node1=true node2=true node3=false node4=true")
		c.expectRefusal(schedulers.Request{Nodes: 4}, "node3 is closed_Lock")
		if err := os.Remove(c.dir + "/hold"); err != nil {
			c.Fatal(err)
		}
		c.await(waiting, schedulers.Impossible, "node3 is closed_Lock")
	})
}

func TestARefusalSaysWhatToChange(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.expectRefusal(schedulers.Request{Queue: "short", Minutes: 11},
			"RUNLIMIT: Cannot exceed", "asks for 11 min", "allows 5.0 min", "--time")
		c.expectRefusal(schedulers.Request{Queue: "nosuch"}, "--queue")
		c.expectRefusal(schedulers.Request{Queue: "short", Hosts: []string{"node3"}}, "--hosts")
		c.expectRefusal(schedulers.Request{TasksPerNode: 5}, "--tasks-per-node")
	})
}

func TestAWrappersOwnWords(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("reword", "")
		if job := c.submit(schedulers.Request{}, "true"); job.ID != "101" {
			c.Errorf("the job that was queued has id %q", job.ID)
		}
		for _, text := range []string{"a timeout above 5 minutes is not allowed", "Please wait for your allocation"} {
			for _, status := range []string{"0 ", "1 "} {
				c.set("refuse", status+text)
				c.expectRefusal(schedulers.Request{}, text)
			}
		}
	})
}
