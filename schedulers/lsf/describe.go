package lsf

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"benchctl/schedulers"
	"benchctl/schedulers/internal/command"
)

// option is an option of bsub. A switch has no value.
type option struct{ name, value string }

func options(r schedulers.Request) []option {
	var all []option
	add := func(name, value string, wanted bool) {
		if wanted {
			all = append(all, option{name, value})
		}
	}
	text := func(name, value string) { add(name, value, value != "") }
	// A bare amount of memory is in a unit of the site's choosing.
	memory := strconv.FormatInt(r.MemoryMiB, 10) + "MB"
	text("-J", r.Token)
	text("-q", r.Queue)
	text("-G", r.Group)
	text("-P", r.Account)
	text("-n", strconv.Itoa(max(r.Nodes, 1)*slotsPerHost(r)))
	text("-R", "span[ptile="+strconv.Itoa(slotsPerHost(r))+"]")
	text("-m", strings.Join(r.Hosts, " "))
	add("-x", "", r.Exclusive)
	add("-W", strconv.Itoa(r.Minutes), r.Minutes > 0)
	text("-o", outputPath(r))
	add("-M", memory, r.MemoryMiB > 0)
	add("-R", "rusage[mem="+memory+"]", r.MemoryMiB > 0)
	add("-gpu", "num="+strconv.Itoa(r.GPUs), r.GPUs > 0)
	text("-a", r.Esub)
	text("-app", r.Application)
	return all
}

func slotsPerHost(r schedulers.Request) int { return max(r.TasksPerNode, 1) * max(r.CPUsPerTask, 1) }

// expands reports whether LSF would put the job's id or index into a path; it has no escape for that.
func expands(path string) bool { return command.Mentions(path, "%J", "%I") }

func outputPath(r schedulers.Request) string {
	if relative, err := filepath.Rel(r.Dir, r.Output); err == nil && expands(r.Output) {
		return relative
	}
	return r.Output
}

func (o option) args() []string {
	if o.value == "" {
		return []string{o.name}
	}
	return []string{o.name, o.value}
}

// directive fails for a value that bsub would misread: quotes cannot be escaped, and runs of blanks are folded.
func (o option) directive() (line string, ok bool) {
	switch value := o.value; {
	case value == "", command.Plain(value) && o.name != "-gpu":
	case command.Mentions(value, "  ", `\`) || value != strings.TrimSpace(value) || value[0] == '#':
		return "", false
	case !strings.Contains(value, `"`):
		o.value = `"` + value + `"`
	case !strings.Contains(value, `'`):
		o.value = `'` + value + `'`
	default:
		return "", false
	}
	return "#BSUB " + strings.Join(o.args(), " "), true
}

// Describe implements schedulers.Scheduler.
func (s *Scheduler) Describe(r schedulers.Request) (schedulers.Description, error) {
	d := schedulers.Description{
		Command:       []string{"bsub"},
		Env:           map[string]string{failFast: "1"},
		ScriptOnStdin: !s.options.ScriptAsArgument,
		Allocation:    Allocation,
	}
	maps.Copy(d.Env, r.Env)
	if err := checkArgs(r.Args); err != nil {
		return d, err
	}
	if path := outputPath(r); expands(path) {
		return d, fmt.Errorf("LSF would expand %%J or %%I in %s; use another --store", path)
	}
	for _, o := range options(r) {
		if strings.ContainsFunc(o.value, unicode.IsControl) {
			return d, fmt.Errorf("LSF's %s cannot hold a control character: %q", o.name, o.value)
		}
		line, ok := o.directive()
		if ok {
			d.Directives = append(d.Directives, line)
		}
		// A script that is given as an argument is not searched for directives,
		// and a -R of the user's replaces those in the script.
		onCommandLine := !ok || s.options.ScriptAsArgument || o.name == "-R" && hasOption(r.Args, "-R")
		section, _, _ := strings.Cut(o.value, "[")
		if onCommandLine && (o.name != "-R" || !strings.Contains(strings.Join(r.Args, " "), section+"[")) {
			d.Command = append(d.Command, o.args()...)
		}
	}
	d.Command = append(d.Command, r.Args...)
	if !s.options.ScriptAsArgument {
		return d, nil
	}
	// The job's shell reads the command.
	script, err := syntax.Quote(r.Script, syntax.LangPOSIX)
	d.Command = append(d.Command, script)
	return d, err
}

func hasOption(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return command.HasPrefix(arg, names...) })
}

// checkArgs refuses the arguments after which the job could not be found or followed.
func checkArgs(args []string) error {
	for i, arg := range args {
		why := ""
		switch {
		case arg != "-Jd" && strings.HasPrefix(arg, "-J"):
			why = "benchctl finds its jobs by their names, and makes no arrays"
		case arg == "-K", strings.HasPrefix(arg, "-I"):
			why = "benchctl does the waiting"
		case arg == "-r", arg == "-Q":
			why = "a case must run at most once"
		case !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasPrefix(args[i-1], "-")):
			why = "bsub would run it in place of the job script"
		default:
			continue
		}
		return fmt.Errorf("scheduler argument %s is not allowed: %s", arg, why)
	}
	return nil
}

// Allocation is how a script uses the hosts of an LSF job.
// It reads LSB_MCPU_HOSTS, as LSB_HOSTS is unset in a large job. LSF's blaunch hands its
// words to a shell and OpenLava's strips quotes from them, so the command goes on standard input.
// OpenLava's also drops the exit status, can lose the last output of a task that ends at once,
// and by default looks for the end only every ten seconds.
var Allocation = schedulers.Allocation{
	JobID:     "$LSB_JOBID",
	ListHosts: `awk '{ for (i = 1; i < NF; i += 2) if (!seen[$i]++) print $i }' <<<"$LSB_MCPU_HOSTS"`,
	OnHosts: `local host line pid pids=() status=0
for host in "${hosts[@]}"; do
	if [[ $host == "${LSB_MCPU_HOSTS%% *}" ]]; then
		"$@" </dev/null &
	elif ! type blaunch &>/dev/null; then
		(echo "blaunch is not on PATH, so $host cannot be reached" >&2 && exit 127) &
	else
		LSB_BLAUNCH_SLEEPTIME=1 blaunch -z "$host" bash \
			<<<"cd $(printf '%q' "$PWD") && $(printf '%q ' "$@")</dev/null; echo \"blaunch-exit=\$?\"; sleep 0.2; exit" | {
			code=255
			while IFS= read -r line; do
				if [[ $line =~ (.*)blaunch-exit=([0-9]+)$ ]]; then
					printf '%s' "${BASH_REMATCH[1]}"
					code=${BASH_REMATCH[2]}
				else
					printf '%s\n' "$line"
				fi
			done
			exit "$code"
		} &
	fi
	pids+=("$!")
done
for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
return "$status"`,
	Native: true,
}
