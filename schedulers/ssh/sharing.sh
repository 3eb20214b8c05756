# shellcheck shell=bash disable=SC2154,SC2168
# batch_jobs HOST: runs there, and names the batch jobs that have processes on it.
batch_jobs() {
	local -x LC_ALL=C
	local jobs
	# Where /proc hides other users, a batch system may be at work unseen.
	if [[ ! -e /proc/1 ]] && type -P slurmd sbatch bsub | grep -q .; then return 1; fi
	jobs=$({
		grep -haoE '^slurmstepd: \[[0-9]+' /proc/[0-9]*/cmdline | sed 's/.*\[/Slurm job /'
		# LSF runs a job from a file named TIME.ID, and may give it a cgroup on each of its hosts.
		grep -haoE '(/\.lsbatch|^[^ ]*/res.-d.*)/[0-9]+\.[0-9]+' /proc/[0-9]*/cmdline | sed 's/.*\./LSF job /'
		grep -haoE '/lsf/[^/]+/job\.[0-9]+' /proc/[0-9]*/cgroup | sed 's/.*\./LSF job /'
	} 2>/dev/null | sort -u)
	[[ -z $jobs ]] || echo "$1 runs ${jobs//$'\n'/ and }"
}
local host answers busy
answers=$(
	for host in "${hosts[@]}"; do
		shell=("$BENCHCTL_SSH_CLIENT" "$host" bash)
		[[ $host != "${BENCHCTL_SSH_ALLOCATION%% *}" ]] || shell=(bash)
		question="$(declare -f batch_jobs); batch_jobs $(printf %q "$host")"
		# 255 is ssh's own failure, and a host that cannot be reached will measure nothing.
		{ timeout 30 "${shell[@]}" <<<"$question" || (($? == 255)) || echo unknown; } &
	done
	wait
)
busy=$(grep -E ' runs (Slurm|LSF) job ' <<<"$answers" | sort | sed -n '1,4p; 5s/.*/and more hosts are busy/p')
if [[ -n $busy ]]; then
	echo "${busy//$'\n'/, }"
else
	! grep -qx unknown <<<"$answers"
fi
