package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"benchctl/containers"
	"benchctl/internal/suggest"
	"benchctl/launcher"
	"benchctl/recipes"
	"benchctl/results/store"
	"benchctl/schedulers"
	"benchctl/templates"
)

// Site is what the flags and settings say.
type Site struct {
	Store         store.Store
	SchedulerName string
	// Scheduler is nil if there is none, or if SchedulerError says why it cannot be had.
	Scheduler      schedulers.Scheduler
	SchedulerError error
	Where          schedulers.Request
	// Entry holds the stack, container and environment.
	Entry launcher.Entry
}

// sought names one recipe for each benchmark suite.
var sought = []string{"osu_bw", "imb_pingpong", "netpipe", "nccl_all_reduce", "ib_write_bw", "iperf3", "fio_iops", "ior", "mdtest", "hpl", "hpcc", "stream"}

// Survey looks at this machine and asks the scheduler. It submits nothing, and leaves no file.
func Survey(ctx context.Context, site Site) *Report {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	r := &Report{Verdict: store.VerdictPass, Scheduler: site.SchedulerName, Queues: []string{}, Runtimes: []string{}, Benchmarks: []string{}}
	r.surveyStore(site.Store)
	r.surveySoftware(ctx, site.Entry)
	r.surveyRuntimes(site)
	r.surveyScheduler(ctx, site)
	return r
}

// surveyStore tries the directory that would hold the runs or, if there is none yet, the nearest above it.
func (r *Report) surveyStore(in store.Store) {
	dir := in.RunsDir()
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if err := in.CheckWritable(dir); err != nil {
		r.flag(Fail, "store", err.Error(), fixStore)
	} else {
		r.pass("store", "%s", in)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (r *Report) surveyScheduler(ctx context.Context, site Site) {
	if site.SchedulerError != nil {
		fix := "name one with --scheduler, and save it with --write-config"
		if site.SchedulerName == "slurmrest" {
			fix = fixScheduler(site.SchedulerName)
		}
		r.flag(Fail, "scheduler", site.SchedulerError.Error(), fix)
		return
	}
	if site.Scheduler == nil {
		r.flag(Warn, "scheduler", "neither sbatch nor bsub is on PATH, so jobs run on this machine", "run benchctl on a login node, or load the scheduler's module")
		return
	}
	var queues []string
	var err error
	if lister, ok := site.Scheduler.(schedulers.QueueLister); ok {
		queues, err = lister.Queues(ctx)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	fix := fixScheduler(site.SchedulerName)
	if err != nil {
		// Jobs need no list of queues, only an answer about jobs.
		if _, silent := site.Scheduler.Poll(ctx, []schedulers.Job{{Token: "benchctl-doctor"}}); silent != nil {
			r.flag(Fail, "scheduler", site.SchedulerName+" does not answer: "+err.Error(), fix)
			return
		}
	}
	r.pass("scheduler", "%s", site.SchedulerName)
	r.Queues = append(r.Queues, queues...)
	if err != nil {
		r.flag(Warn, "queues", "cannot list them: "+err.Error(), fix)
	} else if queue := r.unlisted(site.Where.Queue); queue != "" {
		r.flag(Fail, "queues", suggest.Unknown("queue", queue, queues).Error(), "correct --queue or the setting queue")
	} else if len(queues) > 0 {
		r.pass("queues", "%s", strings.Join(queues, ", "))
	}
}

// unlisted returns the first of a list of queues that the scheduler is known to lack.
func (r *Report) unlisted(list string) string {
	for _, queue := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		if len(r.Queues) > 0 && !slices.Contains(r.Queues, queue) {
			return queue
		}
	}
	return ""
}

// surveySoftware only warns, since a login node may lack what the others have.
func (r *Report) surveySoftware(ctx context.Context, entry launcher.Entry) {
	if entry.Container.Runtime != "" || entry.Container.Image != "" {
		r.pass("mpi", "taken from the image, like the benchmarks; only a job can see them")
		return
	}
	var suites []*recipes.Recipe
	for _, recipe := range recipes.Builtins() {
		if slices.Contains(sought, recipe.Name) {
			suites = append(suites, recipe)
		}
	}
	script, err := templates.Survey(entry.Stack, suites)
	var out []byte
	if err == nil {
		cmd := exec.CommandContext(ctx, "bash", "-c", script)
		cmd.WaitDelay = time.Second
		out, err = cmd.CombinedOutput()
	}
	problem, programs := "", []string{}
	for line := range strings.Lines(string(out)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "benchctl":
			problem = value
		case "mpirun":
			r.MPI = value
		case "found":
			name, path, _ := strings.Cut(value, " ")
			r.Benchmarks, programs = append(r.Benchmarks, name), append(programs, filepath.Base(path))
		}
	}
	if r.MPI != "" {
		r.pass("mpi", "%s, for the stack %s", r.MPI, entry.StackName)
	} else {
		if err != nil {
			problem = cmp.Or(problem, err.Error())
		}
		r.flag(Warn, "mpi", problem, fixMPI(entry.StackName))
	}
	slices.Sort(r.Benchmarks)
	if len(programs) > 0 {
		r.pass("benchmarks", "%s", strings.Join(slices.Sorted(slices.Values(programs)), ", "))
	} else {
		r.flag(Warn, "benchmarks", "none but the built-in membw and linktest", fixBenchmarks(entry.StackName))
	}
}

func (r *Report) surveyRuntimes(site Site) {
	for _, runtime := range containers.Installed() {
		r.Runtimes = append(r.Runtimes, string(runtime))
	}
	if site.SchedulerName == "slurm" && containers.HasPyxis() {
		r.Runtimes = append(r.Runtimes, string(containers.Pyxis))
	}
	if _, err := os.Stat(filepath.Join(os.Getenv("LSF_SERVERDIR"), "esub.docker")); err == nil && site.SchedulerName == "lsf" {
		r.Runtimes = append(r.Runtimes, string(containers.LSFDocker))
	}
	chosen := site.Entry.Container
	switch err := chosen.Check(site.Scheduler == nil || site.SchedulerName == "local"); {
	case err != nil:
		r.flag(Fail, "runtime", err.Error(), fixContainer)
	case chosen.Image != "":
		r.pass("runtime", "%s is to run %s", cmp.Or(string(chosen.Runtime), "the first runtime on PATH"), chosen.Image)
	default:
		r.pass("runtime", "%s; the stack %s names no image", cmp.Or(strings.Join(r.Runtimes, ", "), "none"), site.Entry.StackName)
	}
}

const (
	fixStore     = "set store, or BENCHCTL_STORE, to a directory that every node mounts under the same path"
	fixContainer = "correct --image and --runtime, or the settings of those names; the nodes need the runtime on PATH and must be able to read or pull the image"
)

func fixScheduler(name string) string {
	switch name {
	case "slurm":
		return "see that Slurm's own commands, such as sinfo, work in this shell"
	case "lsf":
		return "see that LSF's own commands, such as bqueues, work in this shell"
	case "slurmrest":
		return "check the settings under slurmrest, and that your token is valid; `scontrol token` gives a new one"
	}
	return "check the settings of the scheduler " + name
}

func fixMPI(stack string) string {
	return "load an MPI before running benchctl, or name its modules or set-up lines in the setting stacks." + stack + "; `benchctl stacks` lists the other stacks"
}

func fixBenchmarks(stack string) string {
	return "build the OSU micro-benchmarks with this MPI, and name their directory in OSU_MPI_DIR or the setting stacks." + stack + ".dirs"
}
