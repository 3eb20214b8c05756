package schedulers

import "context"

// Drainer is a Scheduler that can stop giving jobs to a host.
type Drainer interface {
	// AllHosts lists the cluster's hosts, whatever their queue.
	AllHosts(ctx context.Context) ([]Host, error)
	// DrainCommand is what Drain would run. It calls nothing.
	DrainCommand(host, reason string) []string
	// Drain lets the host's running jobs finish.
	Drain(ctx context.Context, host, reason string) error
}

// TopologyReader is a Scheduler that may know the cluster's switches.
type TopologyReader interface {
	// Topology is the queue's, in the form of Slurm's topology.conf, or empty if none is configured.
	Topology(ctx context.Context, queue string) (string, error)
}

// GPUCounter is a Scheduler that knows how many GPUs each host offers.
type GPUCounter interface {
	GPUs(ctx context.Context) (map[string]int, error)
}

// StepLimiter is a Scheduler that limits how many launches one job may make.
type StepLimiter interface {
	MaxSteps(ctx context.Context) (int, error)
}
