package slurmjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"benchctl/internal/hostlist"
	"benchctl/internal/plural"
	"benchctl/schedulers"
)

// refusal gives Slurm's refusal of a submission this cause and advice.
func (o obstacle) refusal(err error) error {
	failure, _ := errors.AsType[*submitError](err)
	return schedulers.Refuse(fmt.Errorf("%w (%s); %s", failure.cause, o.cause, o.advice))
}

// queueOf names the partitions to which a request goes. It is empty if Slurm does not say.
func (c *Cluster) queueOf(ctx context.Context, r schedulers.Request) string {
	queue := partitionFlag.value(r.Args, r.Queue)
	named := reservationFlag.value(r.Args, r.Reservation)
	if queue == "" && named != "" {
		all, _ := recall(ctx, &c.reservations, c.source.Reservations)
		for _, own := range book(all, named, lasts).own {
			queue = cmp.Or(queue, own.Partition)
		}
	}
	if queue != "" {
		return queue
	}
	inventory, _ := recall(ctx, &c.inventory, c.source.Nodes)
	if inventory.Default != "" {
		return inventory.Default
	}
	return c.defaultPartition(ctx, inventory)
}

// denial finds the settings for which Slurm says no more than that access is denied.
func (c *Cluster) denial(ctx context.Context, r schedulers.Request) (obstacle, bool) {
	reserves := reservationFlag.value(r.Args, r.Reservation) != ""
	return inEach(strings.Split(c.queueOf(ctx, r), ","), func(name string) (obstacle, bool) {
		partition, _ := c.partition(ctx, name)
		var rules []string
		advice := otherQueue
		if partition.NeedsReservation && !reserves {
			rules = append(rules, "only with a reservation")
			advice = "give a --reservation, or " + otherQueue
		}
		if partition.SubmitHosts != "" {
			rules = append(rules, "only if they are submitted on "+partition.SubmitHosts)
			advice = "submit from there, or " + otherQueue
		}
		if partition.RootOnly {
			rules = append(rules, "only from root")
		}
		if len(rules) > 1 {
			advice = otherQueue
		}
		cause := "the partition " + name + " takes jobs " + strings.Join(rules, ", and ")
		return obstacle{cause: cause, advice: advice}, len(rules) > 0
	})
}

// shortfall finds that the request's queue and reservation lack the nodes that it needs, whatever their state.
func (c *Cluster) shortfall(ctx context.Context, r schedulers.Request) (obstacle, bool) {
	hosts, err := c.HostsFor(ctx, r)
	if err != nil {
		return obstacle{}, false
	}
	var gpus map[string]int
	if r.GPUs > 0 {
		gpus, _ = recall(ctx, &c.gpus, c.source.GPUs)
	}
	named, excluded := hostlist.Set(r.Hosts), hostlist.Set(r.Exclude)
	var offered, fit []string
	for _, host := range hosts {
		offered = append(offered, host.Name)
		count, known := gpus[host.Name]
		wanted := (len(named) == 0 || named[host.Name]) && !excluded[host.Name]
		if wanted && (!known || count >= r.GPUs) {
			fit = append(fit, host.Name)
		}
	}
	needed := max(r.Nodes, 1)
	if len(fit) >= needed {
		return obstacle{}, false
	}
	if found, ok := c.outsiders(ctx, r); ok {
		return found, true
	}
	verb := "are"
	if len(fit) == 1 {
		verb = "is"
	}
	cause := fmt.Sprintf("the job needs %s, and %d of those open to it, %s, %s as it asks",
		plural.Count(needed, "node"), len(fit), hostlist.Compress(offered), verb)
	return obstacle{cause: cause, advice: "change --hosts, --nodes, --gpus or --queue"}, true
}

// outsiders finds the request's hosts that are not in its queue.
func (c *Cluster) outsiders(ctx context.Context, r schedulers.Request) (obstacle, bool) {
	queue := c.queueOf(ctx, r)
	inventory, _ := recall(ctx, &c.inventory, c.source.Nodes)
	var members []string
	for _, node := range inventory.Nodes {
		if node.inAny(List(queue)) {
			members = append(members, node.Name)
		}
	}
	isMember := hostlist.Set(members)
	outside := slices.DeleteFunc(slices.Clone(r.Hosts), func(host string) bool { return isMember[host] })
	if len(members) == 0 || len(outside) == 0 {
		return obstacle{}, false
	}
	verb := "are"
	if len(outside) == 1 {
		verb = "is"
	}
	cause := fmt.Sprintf("%s %s not in the partition %s, which has %s",
		hostlist.Compress(outside), verb, queue, hostlist.Compress(members))
	return obstacle{cause: cause, advice: "change --hosts, or " + otherQueue}, true
}

// cappedCPUs finds that the request wants more of a node than its queue's MaxCPUsPerNode.
func (c *Cluster) cappedCPUs(ctx context.Context, r schedulers.Request) (obstacle, bool) {
	return inEach(strings.Split(c.queueOf(ctx, r), ","), func(name string) (obstacle, bool) {
		partition, _ := c.partition(ctx, name)
		most := partition.MaxCPUsPerNode
		if most == 0 {
			return obstacle{}, false
		}
		rule := fmt.Sprintf("the partition %s has MaxCPUsPerNode=%d", name, most)
		asked := max(r.TasksPerNode, 1) * max(r.CPUsPerTask, 1)
		if asked > most {
			cause := fmt.Sprintf("%s, and the job asks for %d", rule, asked)
			advice := "ask for fewer --cpus-per-task or tasks with --exclusive=false, or " + otherQueue
			return obstacle{cause: cause, advice: advice}, true
		}
		wantsWholeNodes := r.Exclusive || r.CPUsPerTask == schedulers.AllCPUs
		if !wantsWholeNodes || c.hasNodeWithin(ctx, r, name, most) {
			return obstacle{}, false
		}
		advice := "give --exclusive=false"
		if r.CPUsPerTask == schedulers.AllCPUs {
			advice += " and a number of --cpus-per-task"
		}
		return obstacle{cause: rule + ", and the job asks for whole nodes", advice: advice + ", or " + otherQueue}, true
	})
}

// hasNodeWithin reports whether a node that the request could use has at most so many CPUs.
func (c *Cluster) hasNodeWithin(ctx context.Context, r schedulers.Request, partition string, cpus int) bool {
	details, _ := recall(ctx, &c.details, c.source.Details)
	nodes := c.candidates(ctx, Job{Required: hostlist.Compress(r.Hosts), GPUs: r.GPUs}, partition)
	return slices.ContainsFunc(nodes, func(node Node) bool { return details[node.Name].CPUs <= cpus })
}
