package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchctl/containers"
	"benchctl/internal/hostlist"
	"benchctl/internal/textfile"
	"benchctl/launcher"
	"benchctl/recipes"
	"benchctl/results/measure"
	"benchctl/results/parsers"
	"benchctl/results/store"
)

// hostScript runs the staged benchctl, and prints what the facts of a host leave out.
const hostScript = `[[ -e $0 ]] || { echo "benchctl: the node needs a benchctl built for $(uname -m), named ${0##*/}" && exit 1; }
[[ -x $0 ]] || { echo "benchctl: the node may not run programs from the store" && exit 1; }
"$0" version || exit
devices=("${BENCHCTL_SYSFS:-/sys}"/../dev/infiniband/uverbs*) fastest=0
[[ -e $devices ]] || devices=()
for file in "${BENCHCTL_SYSFS:-/sys}"/class/net/*/speed; do
	read -r speed 2>/dev/null <"$file" && ((speed > fastest)) && fastest=$speed
done
printf 'rdma_devices: %s\nethernet: %s\n' "${#devices[@]}" "$fastest"`

// gauge is a benchmark that can measure the bandwidth, with arguments that keep it short.
type gauge struct{ recipe, args string }

// gauges has the best first.
var gauges = []gauge{
	{"osu_bw", "-m 1048576:4194304 -i 4 -x 1"},
	{"imb_pingpong", "-msglog 20:22 -iter 5"},
	{"netpipe", "-l 1048576 -u 4194304 -n 10 -p 0"},
}

// trial is the gauge's recipe, changed so that it is no failure if the nodes lack
// the benchmark: echo then runs in its place, and prints the arguments.
func (g gauge) trial() (*recipes.Recipe, error) {
	builtin, err := recipes.Builtin(g.recipe)
	if err != nil {
		return nil, err
	}
	recipe := *builtin
	recipe.Name, recipe.Benchmark = "doctor_"+g.recipe, g.recipe
	recipe.OtherNames = slices.Concat(recipe.OtherNames, []string{"echo"})
	// A named parser would insist on results. Without one, the output is recognised.
	recipe.Parser = ""
	return &recipe, nil
}

// isAbsent reports whether echo stood in for the benchmark on every host.
func (g gauge) isAbsent(c store.CaseResult) bool {
	if c.State != store.Succeeded || len(c.Measurements) > 0 {
		return false
	}
	for _, log := range c.Logs {
		echoed := slices.ContainsFunc(textfile.Tail(log, 20), func(line string) bool {
			return strings.HasSuffix(line, g.args)
		})
		if !echoed {
			return false
		}
	}
	return true
}

// Probe turns an order into one job on two nodes, whose result is for Examine.
func (r *Report) Probe(order *launcher.Order) error {
	base := order.Entries[0]
	base.Resources.Nodes, base.Resources.Time = 2, recipes.Duration(2*time.Minute)
	order.Entries, order.Baseline, order.Trial, order.Settings.CasesPerJob = nil, nil, true, 0
	add := func(recipe *recipes.Recipe, args ...string) {
		recipe.Resources.Exclusive = new(true)
		base.Recipe, base.Args = recipe, args
		order.Entries = append(order.Entries, base)
	}
	add(&recipes.Recipe{
		Name: "doctor_hosts", Launch: recipes.EachHost, Command: []string{"bash", "-c", hostScript, "{{.benchctl}}"},
		Metrics: []parsers.Pattern{
			{Name: "rdma_devices", Pattern: `^rdma_devices: (\d+)`, Unit: "devices", Better: measure.Higher},
			{Name: "ethernet", Pattern: `^ethernet: (\d+)`, Unit: "Mbit/s", Better: measure.Higher},
		},
	})
	add(&recipes.Recipe{Name: "doctor_mpi", Launch: recipes.MPI, Command: []string{"/bin/sh", "-c", "echo started"}, Expect: "started"})
	for _, gauge := range gauges {
		recipe, err := gauge.trial()
		if err != nil {
			return err
		}
		add(recipe, strings.Fields(gauge.args)...)
		if gauge != gauges[0] {
			// A spare may belong to another MPI. Examine judges it, by its results, only if it is needed.
			order.Entries[len(order.Entries)-1].Pass = anyExit()
		}
		// Those that this machine lacks are tried too, since the nodes or the image may have them.
		if slices.Contains(r.Benchmarks, gauge.recipe) {
			break
		}
	}
	return nil
}

func anyExit() (pass recipes.Pass) {
	for code := range 256 {
		pass.Exit = append(pass.Exit, recipes.ExitCode(strconv.Itoa(code)))
	}
	return pass
}

// Examine adds the checks that the probe's result answers. Each is made only if those that it rests on passed.
func (r *Report) Examine(site Site, result *store.Result) {
	r.Run = result.Run
	hosts, mpi := result.Cases[0], result.Cases[1]
	if hosts.State != store.Succeeded {
		r.broke(blameHosts(site, hosts))
		return
	}
	names := hostlist.Compress(hosts.Hosts)
	r.pass("shared-store", "%s read the scripts and wrote their logs", names)
	r.pass("launch", "%s started the staged benchctl on %s", site.SchedulerName, names)
	if hosts.Image != "" {
		r.pass("container", "%s ran on both", hosts.Image)
	}
	if mpi.State != store.Succeeded {
		r.broke("mpi-launch", fixMPILaunch(site, mpi), mpi)
		return
	}
	r.pass("mpi-launch", "one rank started on each of %s", names)
	r.examineGauges(result.Cases[2:], networkOf(hosts, result.Facts))
}

func (r *Report) examineGauges(cases []store.CaseResult, ports network) {
	var failed []store.CaseResult
	for i, c := range cases {
		c.Recipe = gauges[i].recipe
		if c.State == store.Succeeded && len(c.Measurements) > 0 {
			r.examineNetwork(ports, c)
			return
		}
		if !gauges[i].isAbsent(c) {
			failed = append(failed, c)
		}
	}
	if len(failed) == 0 {
		r.flag(Warn, "bandwidth", "not measured: the nodes have none of OSU, IMB and NetPIPE", fixBenchmarks(cases[0].Stack))
		return
	}
	c := failed[0]
	if c.State == store.Succeeded {
		c.State, c.Reason = store.Failed, c.Recipe+" printed no results"
		c.Blame = c.Logs[c.Hosts[0]]
	}
	r.broke("bandwidth", "choose the --stack that "+c.Recipe+" was built with, "+
		"and see that every node has it and that the firewall lets nodes reach each other", c)
}

// fixMPILaunch advises on ranks that did not start, and names only what has not been tried.
func fixMPILaunch(site Site, c store.CaseResult) string {
	stack, setting := site.Entry.Stack, "stacks."+c.Stack
	onSlurm := strings.HasPrefix(site.SchedulerName, "slurm")
	// Unless the stack says otherwise, Slurm starts the ranks of a container.
	srunByDefault := onSlurm && site.Entry.Container.Image != "" && stack.Launcher == "" && stack.MPI != ""
	bySrun := stack.Launcher == recipes.Srun || srunByDefault || site.Entry.Container.Runtime == containers.Pyxis
	switch {
	case strings.Contains(c.Reason, "found no"):
		return fixMPI(c.Stack)
	case stack.LaunchLine != "":
		return "correct " + setting + ".launch_line, or remove it"
	case bySrun:
		return "srun did not start the ranks: set " + setting + ".pmi to one that `srun --mpi=list` shows and that " +
			"this MPI speaks, and check " + setting + ".launcher_args"
	case onSlurm:
		return "use an MPI that was built for Slurm, or set " + setting + ".launcher to srun"
	}
	return "use an MPI that was built for this scheduler, and check " + setting + ".launcher_args"
}

// blameHosts names the first step of a job that failed.
func blameHosts(site Site, c store.CaseResult) (name, fix string, failed store.CaseResult) {
	said := c.Reason + "\n" + strings.Join(textfile.Tail(c.Blame, 20), "\n")
	mentions := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(said, text) })
	}
	switch {
	case c.Job == "" || c.State == store.Cancelled || c.State == store.Skipped:
		return "job", "see that you may run on two nodes of this queue; it may need --account, --group or --scheduler-arg", c
	case mentions("the container did not start"):
		return "container", "ask the administrators how LSF starts containers here: esub.docker (--runtime lsf-docker) or a profile (--runtime lsf-app --lsf-app NAME)", c
	case mentions("set-up failed", "cannot load modules"):
		return "stack", "correct the modules and set-up lines in the setting stacks." + c.Stack + ", or choose another --stack", c
	case mentions("blaunch"):
		return "launch", "see that blaunch works in a job; in a container it needs LSF's directory (setting mounts) and its place on PATH", c
	case c.State == store.Lost || mentions("wrote nothing to the store", "/cases/1.sh: No such file", "couldn't chdir", "bash: line 1: cd:"):
		return "shared-store", fixStore, c
	case mentions("needs a benchctl built for"):
		return "launch", "the nodes have another kind of processor; put a benchctl that is built for it beside your own, as the message says", c
	case mentions("may not run programs"):
		return "launch", "the nodes mount the store with noexec; " + fixStore + " and allows programs", c
	case site.Entry.Container.Image != "":
		return "container", fixContainer, c
	}
	return "launch", "see that a job can start a command on each of its hosts with srun or blaunch", c
}

func (r *Report) broke(name, fix string, c store.CaseResult) {
	found := fmt.Sprintf("%s: %s", c.State, c.Reason)
	if last := textfile.Tail(c.Blame, 1); len(last) > 0 && strings.Contains(c.Reason, "exited with code") {
		found += "; its log ends: " + last[0]
	}
	r.add(Check{Name: name, Result: Fail, Found: found, Fix: fix, Log: c.Blame})
	r.Verdict = store.VerdictError
}
