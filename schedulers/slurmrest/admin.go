package slurmrest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"benchctl/internal/hostlist"
	"benchctl/schedulers/internal/slurmjob"
	"benchctl/schedulers/slurm"
)

// The first API versions that can change a node, and that show slurm.conf.
const nodeUpdateVersion, configVersion = 39, 45

// DrainCommand implements schedulers.Drainer. It is the command that does what Drain asks of the daemon.
func (*Scheduler) DrainCommand(host, reason string) []string {
	return slurm.New().DrainCommand(host, reason)
}

// Drain implements schedulers.Drainer.
func (s *Scheduler) Drain(ctx context.Context, host, reason string) error {
	a, err := s.controller.discover(ctx)
	if err != nil {
		return broken(err)
	}
	if a.version < nodeUpdateVersion {
		return fmt.Errorf("slurmrestd v0.0.%d cannot change a node; run the scontrol command yourself", a.version)
	}
	update := map[string]any{"state": []string{"DRAIN"}, "reason": reason}
	err = s.controller.do(ctx, http.MethodPost, "node/"+url.PathEscape(host), update, &envelope{})
	if hasNumber(err, errInvalidUser) {
		return fmt.Errorf("%w (the token's user is no administrator of Slurm)", err)
	}
	return err
}

// MaxSteps implements schedulers.StepLimiter.
func (s *Scheduler) MaxSteps(ctx context.Context) (int, error) {
	a, err := s.controller.discover(ctx)
	if err != nil {
		return 0, broken(err)
	}
	if a.version < configVersion {
		if local := s.localCommands(ctx); local != nil {
			return local.MaxSteps(ctx)
		}
		return 0, fmt.Errorf("slurmrestd v0.0.%d does not show MaxStepCount: %w", a.version, errors.ErrUnsupported)
	}
	var answer struct {
		envelope
		Conf struct{ MaxStepCount number } `json:"slurm_conf"`
	}
	err = s.controller.get(ctx, "conf", &answer)
	if err == nil && !answer.Conf.MaxStepCount.Set {
		err = errors.New("slurmrestd shows no MaxStepCount")
	}
	return answer.Conf.MaxStepCount.int(), err
}

// Topology implements schedulers.TopologyReader. No version of the API shows topology.conf or topology.yaml.
// It shows only the places that nodes are given by their own Topology setting.
func (s *Scheduler) Topology(ctx context.Context, queue string) (string, error) {
	if local := s.localCommands(ctx); local != nil {
		return local.Topology(ctx, queue)
	}
	partitions, err := s.controller.Partitions(ctx)
	if err != nil {
		return "", err
	}
	name, err := slurmjob.TopologyName(partitions, queue)
	if err != nil {
		return "", err
	}
	nodes, err := s.controller.nodes(ctx)
	if err != nil {
		return "", err
	}
	nodes = slices.DeleteFunc(nodes, func(n nodeInfo) bool {
		inQueue := func(partition string) bool { return slices.Contains(slurmjob.List(queue), partition) }
		return queue != "" && !slices.ContainsFunc(n.Partitions, inQueue)
	})
	if name == "" {
		name = defaultTopology(partitions, nodes)
	}
	return topologyOf(nodes, name), nil
}

// places reads a node's setting, as in ib:spine:leaf3,eth:rack1, into the switches above it in each topology.
func (n nodeInfo) places() map[string][]string {
	places := map[string][]string{}
	for _, place := range slurmjob.List(n.Topology) {
		path := strings.Split(place, ":")
		places[path[0]] = path[1:]
	}
	return places
}

// defaultTopology is the one that the nodes are in and no partition names, or empty if that does not single one out.
func defaultTopology(partitions []slurmjob.Partition, nodes []nodeInfo) string {
	names := map[string]bool{}
	for _, n := range nodes {
		for name := range n.places() {
			names[name] = true
		}
	}
	for _, p := range partitions {
		delete(names, p.Topology)
	}
	if len(names) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(names))[0]
}

// topologyOf is empty unless every node has a place, since half a topology would mislead.
func topologyOf(nodes []nodeInfo, name string) string {
	hosts := map[string][]string{}
	children := map[string][]string{}
	for _, n := range nodes {
		path := n.places()[name]
		if len(path) == 0 {
			return ""
		}
		leaf := path[len(path)-1]
		hosts[leaf] = append(hosts[leaf], n.Name)
		for i, child := range path[1:] {
			children[path[i]] = append(children[path[i]], child)
		}
	}
	var conf strings.Builder
	for _, leaf := range slices.Sorted(maps.Keys(hosts)) {
		fmt.Fprintf(&conf, "SwitchName=%s Nodes=%s\n", leaf, hostlist.Compress(hosts[leaf]))
	}
	for _, parent := range slices.Sorted(maps.Keys(children)) {
		fmt.Fprintf(&conf, "SwitchName=%s Switches=%s\n", parent, hostlist.Compress(children[parent]))
	}
	return conf.String()
}
