local job cpus
# Of an array or a heterogeneous job, scontrol shows the other members too.
job=$(scontrol show job "$SLURM_JOB_ID" | awk -v id="JobId=$SLURM_JOB_ID" '
	/^JobId=/ { ours = $1 == id }
	ours && /^ *(NodeList|NumNodes|OverSubscribe)=/ { for (i = 1; i <= NF; i++) printf " %s ", $i }')
case $job in
*" OverSubscribe=YES "*)
	echo "Slurm lets other jobs use the same CPUs (OverSubscribe=YES)"
	return 0
	;;
*" Exclusive=NODE "*) return 0 ;;
# Since Slurm 26.05, which added Exclusive, OverSubscribe=NO no longer means whole nodes.
*" Exclusive="*) ;;
*" OverSubscribe=NO "*) return 0 ;;
esac
[[ $job =~ " NodeList="([^ ]+).*" NumCPUs="([0-9]+) ]] || return 1
local nodes=${BASH_REMATCH[1]} held=${BASH_REMATCH[2]}
# CPUEfctv, which Slurm shows since 22.05, leaves out the cores that are set aside for the system.
cpus=$(scontrol show node "$nodes" | awk '
	/^ *CPUAlloc=/ { split($2, field, "="); sum += field[2] }
	END { print sum + 0 }')
((cpus > 0)) || return 1
((held >= cpus)) || echo "the job holds $held of its hosts' $cpus CPUs"
