package slurmjob

import (
	"strings"

	"benchctl/schedulers/internal/command"
)

// Inherited reports whether a variable of the caller's would redirect a submission, hide jobs from a query
// or break a step. The variables that say where the cluster is and how to authenticate to it are kept.
func Inherited(name string) bool {
	if strings.HasPrefix(name, "SLURM_") {
		return !command.HasPrefix(name, "SLURM_CONF", "SLURM_SACK_")
	}
	return command.HasPrefix(name, "SBATCH_", "SRUN_", "SQUEUE_", "SACCT_", "SINFO_", "SCANCEL_", "SCONTROL_")
}
