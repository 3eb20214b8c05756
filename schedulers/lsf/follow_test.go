package lsf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"benchctl/schedulers"
)

func (c *cluster) cancel(jobs ...schedulers.Job) {
	c.Helper()
	if err := c.s.Cancel(c.Context(), jobs); err != nil {
		c.Fatal(err)
	}
}

// linkedHome gives a directory in the user's home, by way of a link.
func (c *cluster) linkedHome() string {
	home, link := c.TempDir(), filepath.Join(c.TempDir(), "link")
	c.Setenv("HOME", home)
	if err := os.Mkdir(home+"/a|run", 0o777); err != nil {
		c.Fatal(err)
	}
	if err := os.Symlink(home+"/a|run", link); err != nil {
		c.Fatal(err)
	}
	return link
}

func TestARenamedJobIsFollowedAndCancelled(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		job := c.submit(schedulers.Request{Dir: c.linkedHome()}, "sleep 30")
		c.run("bmod", "-J", "other", job.ID)
		c.await(job, schedulers.Running, "")

		earlier := schedulers.Job{ID: job.ID, Token: "an-earlier-job", Dir: c.TempDir()}
		c.await(earlier, schedulers.Unknown, "")
		c.cancel(earlier)
		if _, err := os.Stat(c.dir + "/jobs/101/kill"); err == nil {
			c.Error("the job that now has the id was killed")
		}

		c.cancel(job)
		c.await(job, schedulers.Cancelled, "")
		c.set("forget", "rotated")
		c.await(job, schedulers.Cancelled, "")
		c.await(earlier, schedulers.Unknown, "")
	})
}

func TestAJobIsFoundUnderAPrefixAndOutsideTheList(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		c.set("name-prefix", "site_")
		job := c.submit(schedulers.Request{}, "sleep 30")
		c.await(schedulers.Job{Token: job.Token}, schedulers.Running, "")
		c.set("omit", "")
		c.await(job, schedulers.Running, "")
		c.cancel(job)
		c.await(job, schedulers.Cancelled, "")
	})
}

func TestOnlyAnAdministratorCancelsAnotherUsersJob(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		jobs := []schedulers.Job{c.submit(schedulers.Request{}, "sleep 30"), c.submit(schedulers.Request{}, "sleep 30")}
		handles := []schedulers.Job{jobs[0], {Token: jobs[1].Token}}
		c.set("user", "colleague")
		for i, handle := range handles {
			c.await(jobs[i], schedulers.Running, "")
			err := c.s.Cancel(c.Context(), []schedulers.Job{handle})
			if err == nil || !strings.Contains(err.Error(), "permission denied") {
				c.Errorf("a colleague's cancel gave %v", err)
			}
		}
		c.set("user", "lsfadmin")
		c.cancel(handles...)
		for _, job := range jobs {
			c.await(job, schedulers.Cancelled, "")
		}
	})
}

func TestSuspension(t *testing.T) {
	eachFlavour(t, func(c *cluster) {
		job := c.submit(schedulers.Request{}, "sleep 30")
		c.run("bstop", job.ID)
		c.await(job, schedulers.Suspended, "USUSP")
		c.run("bresume", job.ID)
		c.await(job, schedulers.Running, "")
	})
}

var printSharing = "set -uo pipefail\nsharing() {\n" + Allocation.Sharing + "\n}\n" +
	"hosts=($(" + Allocation.ListHosts + "))\nsharing || echo cannot tell"

func TestAJobKnowsWhetherItSharesItsHosts(t *testing.T) {
	const shared = "the job is not exclusive (bsub -x), and holds 1 of the slots of node1"
	eachFlavour(t, func(c *cluster) {
		exclusive := schedulers.Request{Queue: "qa", Nodes: 2, Exclusive: true}
		c.expect(exclusive, printSharing, "")
		c.expect(schedulers.Request{Nodes: 2}, "# , Exclusive Execution\n"+printSharing, shared)
		c.expect(schedulers.Request{Nodes: 2, TasksPerNode: 4}, printSharing, "")
		c.set("esub-shares", "")
		c.expect(exclusive, printSharing, shared)
		c.expect(exclusive, "export FAKELSF_OUTAGE=1\n"+printSharing, "cannot tell")
	})
}

func TestAContainerWithoutLSFKnowsWhetherItSharesItsHosts(t *testing.T) {
	c := onLSF(t)
	c.set("bare-images", "")
	r := schedulers.Request{Queue: "qa", Nodes: 2, Exclusive: true, Esub: "docker(image)"}
	c.expect(r, printSharing, "")
	c.set("esub-shares", "")
	c.expect(r, printSharing, "the job is not exclusive (bsub -x)")
}
