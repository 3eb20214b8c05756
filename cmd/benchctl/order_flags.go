package main

import (
	"encoding"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"benchctl/containers"
	"benchctl/internal/hostlist"
	"benchctl/internal/textfile"
	"benchctl/recipes"
)

// orderFlags are the flags of submit and sweep that are not settings.
type orderFlags struct {
	flags          *pflag.FlagSet
	hosts, exclude []string
	image          string
	stacks         []string
	schedulerArgs  []string
	sets, env      []string
	resources      recipes.Resources
	mapping        recipes.Mapping
	binding        recipes.Binding
	repeat         int
	trial          bool
	detach         bool
	dryRun         bool
}

func addOrderFlags(cmd *cobra.Command) *orderFlags {
	flags := cmd.Flags()
	f := &orderFlags{flags: flags, repeat: 1}
	flags.SortFlags = false
	addWhereFlags(cmd)
	flags.Func("hosts", "`hosts` to run on, such as n[1-4],n7", hostsInto(&f.hosts))
	flags.FuncP("nodelist", "w", "as --hosts; a larger --nodes adds other `hosts`, as in Slurm", hostsInto(&f.hosts))
	flags.FuncP("exclude", "x", "`hosts` to leave out", hostsInto(&f.exclude))
	flags.StringArrayVar(&f.schedulerArgs, "scheduler-arg", nil, "`argument` for sbatch or bsub; may be repeated")

	flags.FuncP("nodes", "N", "`number` of nodes", count(&f.resources.Nodes, 1))
	flags.Func("tasks-per-node", "`number` of ranks on each node", count(&f.resources.TasksPerNode, 1))
	flags.Func("cpus-per-task", "`number` of CPUs for each rank, or all", text(&f.resources.CPUsPerTask))
	flags.Func("memory", "`size` of memory on each node, such as 16GiB", text(&f.resources.Memory))
	flags.Func("gpus", "`number` of GPUs on each node", func(value string) error {
		f.resources.GPUs = new(int)
		return count(f.resources.GPUs, 0)(value)
	})
	flags.Bool("exclusive", true, "ask for whole hosts")
	flags.Func("time", "`limit` for each case, such as 10m", text(&f.resources.Time))

	flags.StringSliceVar(&f.stacks, "stack", nil, "software `stacks` to run on; see benchctl stacks")
	flags.StringVar(&f.image, "image", "", "container `image`: a name, docker://NAME or a .sif file")
	flags.String("runtime", "", "container `runtime`: apptainer, docker, podman, pyxis, lsf-docker, lsf-app or none")
	flags.String("lsf-app", "", "application `profile` for runtime lsf-app")
	flags.StringArrayVar(&f.env, "env", nil, "`NAME=VALUE` for the benchmark's environment; may be repeated")
	flags.Func("map-by", "deal ranks by `slot` (the default) or by node", text(&f.mapping))
	flags.Func("bind", "pin each rank to a `core`, a socket or none (the default)", text(&f.binding))

	flags.StringArrayVar(&f.sets, "set", nil, "`NAME=V1,V2` or NAME=1..100; the values of all parameters multiply")
	flags.Func("repeat", "`number` of times to run each case", count(&f.repeat, 1))
	flags.Int("cases-per-job", 0, "at most this `number` of cases in a job")
	flags.String("baseline", "", "baseline `file` or built-in name, or none")
	flags.String("tolerance", "", "`percent` that replaces every tolerance in the baseline")
	flags.BoolVar(&f.trial, "trial", false, "keep the run out of history and learned baselines")
	flags.BoolVar(&f.detach, "detach", false, "submit and return; benchctl wait follows the run")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the scripts and submit commands, and do nothing")
	completeFlag(cmd, "runtime", containers.Runtimes)
	return f
}

// addWhereFlags adds the flags that override the settings for the scheduler.
func addWhereFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("scheduler", "auto", "`name` of the scheduler: auto, slurm, slurmrest, lsf, here, local or a plugin")
	flags.StringP("queue", "q", "", "`name` of the queue")
	flags.FuncP("partition", "p", "the same as --queue `name`", func(name string) error { return flags.Set("queue", name) })
	flags.String("reservation", "", "`name` of the reservation to run in")
	flags.String("qos", "", "`name` of the Slurm quality of service")
	flags.StringP("account", "A", "", "`name` of the Slurm account or LSF project")
	flags.StringP("group", "G", "", "`name` of the LSF user group")
	completeFlag(cmd, "scheduler", schedulerNames)
}

// hostsInto adds a host list to target. As in Slurm, a value with a slash names a file that holds the list.
func hostsInto(target *[]string) func(string) error {
	return func(list string) error {
		if strings.Contains(list, "/") {
			text, err := textfile.Read(list, maxHostFile)
			if err != nil {
				return err
			}
			list = hostComment.ReplaceAllString(string(text), "")
		}
		hosts, err := hostlist.Expand(list)
		*target = append(*target, hostlist.Without(hosts, *target)...)
		return err
	}
}

const maxHostFile = 32 << 20

var hostComment = regexp.MustCompile(`#.*`)

// namesHosts reports whether --hosts was given, under either name.
func (f *orderFlags) namesHosts() bool {
	return f.flags.Changed("hosts") || f.flags.Changed("nodelist")
}

// firstGiven is the first of the flags that the command line has, with its dashes.
func (f *orderFlags) firstGiven(names ...string) string {
	for _, name := range names {
		if f.flags.Changed(name) {
			return "--" + name
		}
	}
	return ""
}

func completeFlag(cmd *cobra.Command, name string, values []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func text(target encoding.TextUnmarshaler) func(string) error {
	return func(value string) error { return target.UnmarshalText([]byte(value)) }
}

func count(target *int, least int) func(string) error {
	return func(value string) (err error) {
		if *target, err = strconv.Atoi(value); err != nil {
			return errors.New("not a whole number")
		}
		if *target < least {
			return fmt.Errorf("it must be at least %d", least)
		}
		return nil
	}
}
