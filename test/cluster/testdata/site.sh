#!/bin/bash
# Gives a lab of four nodes with accounting the settings that real sites have. The argument is slurm-lab.
set -euo pipefail
lab=$1 etc=$LAB_DIR/etc

cat >"$etc/job_submit.lua" <<'LUA'
function slurm_job_submit(job, partitions, uid)
	if job.comment == "prefix" then job.name = "proj_" .. job.name end
	if job.comment == "rename" then job.name = "other" end
	if job.comment == "share" then job.shared = 1 end
	if job.comment == "refuse" then
		slurm.log_user("Connection to the allocation service says: no hours left")
		return slurm.ERROR
	end
	return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
LUA

sed -i -e 's/^NodeName=n[12] .*/& Features=ib,a100/' -e 's/^NodeName=n[34] .*/& Features=eth/' \
	-e 's/^NodeName=n4 /&NodeHostname=four.example.org /' -e 's/^AccountingStorageEnforce=.*/&,qos/' "$SLURM_CONF"
cat >>"$SLURM_CONF" <<'CONF'
JobSubmitPlugins=lua
MaxStepCount=300
PrivateData=jobs
PartitionName=force Nodes=ALL OverSubscribe=FORCE:4
PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE
PartitionName=special Nodes=ALL AllowQos=special
PartitionName=project Nodes=ALL AllowAccounts=bench
PartitionName=closed Nodes=ALL State=DOWN
PartitionName=short Nodes=ALL MaxTime=5
PartitionName=capped Nodes=ALL QOS=two
CONF

case $(sinfo -V) in
*" 22."*) ;;
*" 24."*)
	echo TopologyPlugin=topology/block >>"$SLURM_CONF"
	printf '%s\n' 'BlockName=b1 Nodes=n[1-2]' 'BlockName=b2 Nodes=n[3-4]' BlockSizes=2,4 >"$etc/topology.conf"
	;;
*)
	echo 'PartitionName=ib Nodes=ALL Topology=ib' >>"$SLURM_CONF"
	cat >"$etc/topology.yaml" <<'YAML'
- topology: racks
  cluster_default: true
  block: {block_sizes: [2, 4], blocks: [{block: b1, nodes: "n[1-2]"}, {block: b2, nodes: "n[3-4]"}]}
- topology: ib
  cluster_default: false
  tree: {switches: [{switch: ibA, nodes: "n1,n3"}, {switch: ibB, nodes: "n2,n4"}, {switch: top, children: "ibA,ibB"}]}
YAML
	;;
esac

sacctmgr -i add qos special
sacctmgr -i add qos two MaxTRESPerUser=node=2
sacctmgr -i add qos six MaxTRESPerUser=cpu=6
sacctmgr -i add qos none MaxSubmitJobsPerUser=0
sacctmgr -i add account faculty GrpTRES=node=1
sacctmgr -i add account group parent=faculty
sacctmgr -i add user root account=group
sacctmgr -i add user daemon account=bench
sacctmgr -i modify user root set qos+=special,two,six,none

for name in slurmctld n1 n2 n3 n4; do "$lab" stop "$name"; done
for name in slurmctld n1 n2 n3 n4; do "$lab" start "$name"; done
until [[ $(sinfo -h -p qa -o %T) == idle ]]; do
	((SECONDS < 120))
	sleep 0.2
done
