# shellcheck shell=bash disable=SC2154
# --- Slurm's switches ---

# record_topology: only the job knows its partition for certain, and slurmrestd does not show topologies.
record_topology() {
	local partition name='' units
	[[ ! -e $bc_run/events/topology ]] || return 0
	partition=$(scontrol show partition "$SLURM_JOB_PARTITION") || return 0
	[[ ! $partition =~ [[:space:]]Topology=([^[:space:]\(]+) ]] || name=${BASH_REMATCH[1]}
	units=$(scontrol show topology ${name:+"$name"}) || return 0
	grep -E '^(SwitchName|BlockName)=' <<<"$units" | publish topology
}
