package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"benchctl/internal/suggest"
	"benchctl/internal/textfile"
	"benchctl/launcher"
	"benchctl/results/store"
	"benchctl/schedulers"
	"benchctl/schedulers/here"
	"benchctl/schedulers/local"
	"benchctl/schedulers/lsf"
	"benchctl/schedulers/slurm"
	"benchctl/schedulers/slurmrest"
)

// SchedulerSettings are saved with a run.
type SchedulerSettings struct {
	LSFScriptAsArgument bool              `json:"lsf_script_as_argument,omitempty"`
	SlurmREST           slurmrest.Options `json:"slurmrest,omitzero"`
	PluginDirs          []string          `json:"plugin_dirs,omitempty"`
}

// withoutSecrets leaves out the token command, which may hold a password or the token itself.
func (s SchedulerSettings) withoutSecrets() SchedulerSettings {
	s.SlurmREST.TokenCommand = ""
	return s
}

func (s *SchedulerSettings) resolveFiles(dir string) {
	s.SlurmREST.TokenFile, s.SlurmREST.CAFile = textfile.Resolve(dir, s.SlurmREST.TokenFile), textfile.Resolve(dir, s.SlurmREST.CAFile)
}

var schedulerNames = []string{"auto", "slurm", "slurmrest", "lsf", "here", "local"}

// currentJob is the Slurm or LSF job that benchctl runs in, or nil.
var currentJob = sync.OnceValue(func() *here.Job { return here.Current(context.Background()) })

// detectScheduler names the scheduler on PATH, or none.
func detectScheduler() (string, error) {
	_, noSlurm := exec.LookPath("sbatch")
	_, noLSF := exec.LookPath("bsub")
	switch {
	case noSlurm == nil && noLSF == nil:
		return "", errors.New("both sbatch and bsub are on PATH; choose with --scheduler slurm or --scheduler lsf")
	case noSlurm == nil:
		return "slurm", nil
	case noLSF == nil:
		return "lsf", nil
	}
	return "", nil
}

func (a *app) newScheduler(name string, options SchedulerSettings, in store.Store) (schedulers.Scheduler, error) {
	switch name {
	case "slurm":
		return slurm.New(), nil
	case "slurmrest":
		return slurmrest.New(options.SlurmREST)
	case "lsf":
		return lsf.New(lsf.Options{ScriptAsArgument: options.LSFScriptAsArgument}), nil
	case "here":
		return here.New(filepath.Join(string(in), "local"), currentJob()), nil
	case "local":
		return local.New(filepath.Join(string(in), "local")), nil
	}
	plugin, others, err := a.findPlugin(name, in)
	if plugin == nil {
		return nil, cmp.Or(err, suggest.Unknown("scheduler", name, slices.Concat(schedulerNames, others)))
	}
	return plugin.Scheduler()
}

// schedulerOf makes a run's scheduler from the settings that the run saved.
func (a *app) schedulerOf(run *launcher.Run) (schedulers.Scheduler, error) {
	var options SchedulerSettings
	if saved := run.Settings.SchedulerOptions; saved != nil {
		if err := json.Unmarshal(saved, &options); err != nil {
			return nil, err
		}
	}
	rest, now := &options.SlurmREST, a.settings.SlurmREST
	rest.TokenCommand, rest.TokenFile = now.TokenCommand, cmp.Or(now.TokenFile, rest.TokenFile)
	a.settings.PluginDirs = slices.Concat(options.PluginDirs, a.settings.PluginDirs)
	scheduler, err := a.newScheduler(run.Settings.Scheduler, options, run.Store())
	if err != nil {
		return unusable{fmt.Errorf("%w: %w", schedulers.ErrBroken, err)}, nil
	}
	return scheduler, nil
}

// unusable stands for a run's scheduler that cannot be had, so that what has ended can still be read.
type unusable struct{ err error }

func (u unusable) Describe(schedulers.Request) (schedulers.Description, error) {
	return schedulers.Description{}, u.err
}

func (u unusable) Submit(context.Context, schedulers.Request, string) (string, error) {
	return "", u.err
}

func (u unusable) Poll(context.Context, []schedulers.Job) ([]schedulers.Status, error) {
	return nil, u.err
}

func (u unusable) Cancel(context.Context, []schedulers.Job) error { return u.err }
