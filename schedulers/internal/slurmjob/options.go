// Package slurmjob holds what is true of a Slurm job, whether sbatch or slurmrestd takes it.
package slurmjob

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"benchctl/internal/hostlist"
	"benchctl/schedulers"
	"benchctl/schedulers/internal/command"
)

// Option is a long option of sbatch. A switch has no value.
type Option struct{ Name, Value string }

// Options translates a request.
func Options(r schedulers.Request) []Option {
	var options []Option
	text := func(name, value string) {
		if value != "" {
			options = append(options, Option{name, value})
		}
	}
	count := func(name, prefix string, n int64, suffix string) {
		if n > 0 {
			text(name, prefix+strconv.FormatInt(n, 10)+suffix)
		}
	}
	flag := func(name string, set bool) {
		if set {
			options = append(options, Option{Name: name})
		}
	}
	text("job-name", r.Token)
	text("partition", r.Queue)
	text("account", r.Account)
	text("qos", r.QOS)
	text("reservation", r.Reservation)
	count("nodes", "", int64(r.Nodes), "")
	count("ntasks-per-node", "", int64(r.TasksPerNode), "")
	count("cpus-per-task", "", int64(r.CPUsPerTask), "")
	text("nodelist", hostlist.Compress(r.Hosts))
	text("exclude", hostlist.Compress(r.Exclude))
	count("mem", "", r.MemoryMiB, "M")
	count("gres", "gpu:", int64(r.GPUs), "")
	flag("exclusive", r.Exclusive || r.CPUsPerTask == schedulers.AllCPUs)
	count("time", "", int64(r.Minutes), "")
	flag("no-requeue", true)
	flag("no-kill", r.SurviveNodeFailure)
	text("chdir", r.Dir)
	text("output", strings.ReplaceAll(r.Output, "%", "%%"))
	text("open-mode", "append")
	return options
}

// Directives renders a request as #SBATCH lines.
func Directives(r schedulers.Request) ([]string, error) {
	if r.Esub != "" || r.Application != "" {
		return nil, fmt.Errorf("Slurm cannot start LSF's containers; choose another --runtime")
	}
	if len(r.Hosts) > 0 && len(r.Hosts) < r.Nodes {
		return nil, fmt.Errorf("the job needs %d nodes, but only %s may be used", r.Nodes, hostlist.Compress(r.Hosts))
	}
	var lines []string
	for _, option := range Options(r) {
		line := "#SBATCH --" + option.Name
		switch value := option.Value; {
		case strings.ContainsFunc(value, unicode.IsControl), strings.Contains(value, `\`):
			const message = "Slurm's --%s cannot hold a backslash or a control character: %q"
			return nil, fmt.Errorf(message, option.Name, value)
		case value == "":
		case command.Plain(value), option.Name == "nodelist", option.Name == "exclude":
			line += "=" + value
		default:
			line += `="` + strings.ReplaceAll(value, `"`, `"'"'"`) + `"`
		}
		lines = append(lines, line)
	}
	return lines, nil
}
