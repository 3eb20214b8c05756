package fakelsf

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type job struct {
	ID                          int
	Name, Queue, Dir, Output    string
	Image                       string
	Candidates                  []string
	Slots, PerHost, Minutes     int
	Exclusive                   bool
	Stat, ExitCode, Term, Waits string
	// Hosts has an entry for each slot.
	Hosts []string
	Time  time.Time
}

func (j *job) ended() bool { return j.Stat == "DONE" || j.Stat == "EXIT" || j.Stat == "ZOMBI" }

func (j *job) started() bool { return j.Stat == "RUN" || j.Stat == "USUSP" }

func (j *job) file(name string) string { return path("jobs", strconv.Itoa(j.ID), name) }

// cluster is all jobs, in the order of their ids.
type cluster struct{ Jobs []*job }

const firstID = 101

func (c *cluster) job(id string) *job {
	if i := atoi(id) - firstID; i >= 0 && i < len(c.Jobs) {
		return c.Jobs[i]
	}
	return nil
}

// update changes the state under a lock, starts whatever then fits, and returns the state.
func update(change func(*cluster)) *cluster {
	lock, err := os.Create(path("lock"))
	must(err)
	defer lock.Close()
	must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	c := &cluster{}
	if text, err := os.ReadFile(path("state.json")); err == nil {
		must(json.Unmarshal(text, c))
	}
	if change != nil {
		change(c)
	}
	c.dispatch()
	text, err := json.Marshal(c)
	must(err)
	must(replace(path("state.json"), text))
	return c
}

type host struct {
	name, status string
	slots, used  int
}

func (c *cluster) hosts() map[string]*host {
	hosts := map[string]*host{}
	for _, name := range hostNames() {
		h := &host{name: name, status: "ok", slots: number("slots", 4)}
		if hosts[name] = h; isDown(name) {
			h.status = "unavail"
		} else if _, err := os.Stat(path("closed", name)); err == nil {
			h.status = "closed_Adm"
		}
	}
	for _, j := range c.Jobs {
		if j.started() {
			j.occupy(hosts)
		}
	}
	return hosts
}

func (j *job) occupy(hosts map[string]*host) {
	for _, name := range j.Hosts {
		h := hosts[name]
		switch h.used++; {
		case h.status != "ok":
		case j.Exclusive:
			h.status = "closed_Excl"
		case h.used >= h.slots:
			h.status = "closed_Full"
		}
	}
}

func (c *cluster) dispatch() {
	hosts, held := c.hosts(), on("hold")
	for _, j := range c.Jobs {
		if j.Stat != "PEND" {
			continue
		}
		if j.Waits = "New job is waiting for scheduling"; held || !j.place(hosts) {
			continue
		}
		j.Stat, j.Waits = "RUN", ""
		j.occupy(hosts)
		daemon := helper("sbatchd", strconv.Itoa(j.ID))
		daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		must(daemon.Start())
	}
}

// place gives the job its hosts, or says why it waits. As in LSF, the order of -m does not
// set the order of the hosts.
func (j *job) place(hosts map[string]*host) bool {
	var slots []string
	obstacles := map[string]int{}
	for _, name := range j.Candidates {
		h, wanted := hosts[name], j.Slots-len(slots)
		take := min(wanted, h.slots-h.used)
		if j.PerHost > 0 {
			take = min(wanted, j.PerHost)
		}
		switch h.status {
		case "closed_Adm":
			obstacles["Closed by LSF administrator"]++
		case "unavail":
			obstacles["Load information unavailable"]++
		default:
			obstacles["Not enough job slot(s)"]++
			if h.status == "ok" && h.used+take <= h.slots && (!j.Exclusive || h.used == 0) {
				slots = append(slots, slices.Repeat([]string{name}, take)...)
			}
		}
	}
	if len(slots) == j.Slots {
		j.Hosts = slots
		return true
	}
	var reasons []string
	for reason, count := range obstacles {
		reasons = append(reasons, fmt.Sprintf("%s: %d host%s", reason, count, strings.Repeat("s", min(count-1, 1))))
	}
	slices.Sort(reasons)
	j.Waits = strings.Join(reasons, "; ")
	return false
}
