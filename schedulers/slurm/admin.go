package slurm

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"benchctl/schedulers"
)

// AllHosts implements schedulers.Drainer.
func (*Scheduler) AllHosts(ctx context.Context) (hosts []schedulers.Host, err error) {
	nodes, _, err := sinfo(ctx)
	for _, node := range nodes {
		hosts = append(hosts, node.Host())
	}
	return hosts, err
}

// DrainCommand implements schedulers.Drainer.
func (*Scheduler) DrainCommand(host, reason string) []string {
	return []string{"scontrol", "update", "nodename=" + host, "state=drain", "reason=" + reason}
}

// Drain implements schedulers.Drainer.
func (s *Scheduler) Drain(ctx context.Context, host, reason string) error {
	_, err := run(ctx, s.DrainCommand(host, reason)...)
	return err
}

// Topology implements schedulers.TopologyReader.
func (*Scheduler) Topology(ctx context.Context, _ string) (string, error) {
	output, err := run(ctx, "scontrol", "show", "topology")
	var text strings.Builder
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "SwitchName=") || strings.HasPrefix(line, "BlockName=") {
			text.WriteString(line)
		}
	}
	return text.String(), err
}

// GPUs implements schedulers.GPUCounter. A node's resources read like gpu:a100:4(S:0,1),gpu:t4:1,mps:400.
func (*Scheduler) GPUs(ctx context.Context) (map[string]int, error) {
	output, err := run(ctx, "sinfo", "--noheader", "--all", "--Node", "--format=%N|%G")
	counts := map[string]int{}
	for _, row := range rows(output, 2) {
		counts[row[0]] = 0
		for resource := range strings.SplitSeq(row[1], ",") {
			if resource, _, _ = strings.Cut(resource, "("); strings.HasPrefix(resource, "gpu:") {
				n, _ := strconv.Atoi(resource[strings.LastIndexByte(resource, ':')+1:])
				counts[row[0]] += max(n, 1)
			}
		}
	}
	return counts, err
}

// MaxSteps implements schedulers.StepLimiter.
func (*Scheduler) MaxSteps(ctx context.Context) (int, error) {
	output, err := run(ctx, "scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(output) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == "MaxStepCount" {
			return strconv.Atoi(strings.TrimSpace(value))
		}
	}
	return 0, errors.New("scontrol shows no MaxStepCount")
}
