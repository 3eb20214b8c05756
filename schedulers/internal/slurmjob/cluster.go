package slurmjob

import (
	"context"
	"sync"
	"time"

	"benchctl/schedulers/internal/recent"
)

// Source reads a cluster's state, through the commands or through slurmrestd.
type Source interface {
	Nodes(ctx context.Context) (Inventory, error)
	// Details and GPUs are by the node's name.
	Details(ctx context.Context) (map[string]Details, error)
	GPUs(ctx context.Context) (map[string]int, error)
	Partitions(ctx context.Context) ([]Partition, error)
	Reservations(ctx context.Context) ([]Reservation, error)
	// QOS gives the limits of each quality of service, by its name.
	QOS(ctx context.Context) (map[string]QOS, error)
	// Associations lists an account's own association and those of its users.
	Associations(ctx context.Context, account string) ([]Association, error)
	Demand(ctx context.Context, jobID string) (Demand, error)
	// HasJobs reports whether the user has any active job.
	HasJobs(ctx context.Context) (bool, error)
}

// Cluster draws the conclusions that both back ends need from a Source. It implements the
// scheduler interfaces that concern hosts and queues, and is safe for concurrent use.
type Cluster struct {
	source Source

	// However many jobs wait, each of these is asked only now and then.
	inventory    recent.Answers[Inventory]
	details      recent.Answers[map[string]Details]
	gpus         recent.Answers[map[string]int]
	partitions   recent.Answers[[]Partition]
	reservations recent.Answers[[]Reservation]
	qos          recent.Answers[map[string]QOS]
	associations recent.Answers[[]Association]
	demands      recent.Answers[Demand]

	reasons recentReasons

	// awaited holds the names of the silent nodes that have had their moment to answer.
	awaited sync.Map
}

// NewCluster calls nothing.
func NewCluster(source Source) *Cluster {
	const rarely = 10 * time.Minute
	c := &Cluster{source: source}
	c.details.Lifetime = rarely
	c.gpus.Lifetime = rarely
	c.partitions.Lifetime = rarely
	c.qos.Lifetime = rarely
	c.associations.Lifetime = rarely
	c.demands.Lifetime = rarely
	return c
}

// recall asks a question that has no recent answer.
func recall[T any](ctx context.Context, answers *recent.Answers[T], ask func(context.Context) (T, error)) (T, error) {
	return answers.Get("", func() (T, error) { return ask(ctx) })
}

// forgetBefore drops what was learnt before a time, and reports whether there was anything.
func (c *Cluster) forgetBefore(t time.Time) (forgot bool) {
	for _, forget := range []func(time.Time) bool{
		c.inventory.ForgetBefore, c.details.ForgetBefore, c.gpus.ForgetBefore, c.partitions.ForgetBefore,
		c.reservations.ForgetBefore, c.qos.ForgetBefore, c.associations.ForgetBefore, c.demands.ForgetBefore,
	} {
		if forget(t) {
			forgot = true
		}
	}
	return forgot
}
