//go:build cluster

package cluster

import (
	"slices"
	"strings"
	"testing"

	"benchctl/results/store"
	"benchctl/test/harness"
)

// resultIn reads what a command inside a job left in a file.
func (u user) resultIn(file string) *store.Result {
	u.t.Helper()
	result, err := harness.Outcome{Stdout: u.must("cat", file), Stderr: u.must("cat", "errors")}.Result()
	if err != nil {
		u.t.Fatal(err)
	}
	return result
}

const insideJobScript = `#!/bin/bash
exec 2>errors
echo "$SLURM_JOB_ID" >id
benchctl submit osu_bw --format json -- -m 8:8 -i 5 >pair.json
benchctl submit osu_allreduce --tasks-per-node 2 --format json -- -m 8:8 -i 2 -x 1 >all.json
benchctl submit NPopenmpi.yaml --stack srun --config stacks.yaml --nodes 2 --format json >srun.json
benchctl submit linktest --set messages=2 --set warmup=1 --baseline contract.yaml --format json >links.json
benchctl sweep pairs osu_bw --format json -- -m 1048576:1048576 -i 2 -x 1 -W 4 >sweep.json
benchctl submit osu_bw --hosts n1,n5
echo "$?" >held
`

func TestInsideAJobItsOwnHostsAreTested(t *testing.T) {
	for name, start := range map[string]string{
		"sbatch":                    "sbatch --exclusive -N4 -w 'n[5-8]' job.sh",
		"salloc on the login node":  "salloc --exclusive -N4 -w 'n[5-8]' ./job.sh",
		"a step of one task in one": "salloc --exclusive -N4 -n4 -w 'n[5-8]' srun -N1 -n1 --mpi=pmi2 ./job.sh",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.labDo("throttle", "n7", "200mbit")
			defer u.labDo("unthrottle", "n7")
			u.write("job.sh", insideJobScript)
			u.write("contract.yaml", "checks: [{benchmark: linktest, metric: bandwidth, min: 400 Mbit/s}]")
			u.write("stacks.yaml", "stacks: {srun: {mpi: openmpi, launcher: srun}}")
			u.write("NPopenmpi.yaml", "{name: np, launch: mpi, command: [NPopenmpi, -l, '8', -u, '8', -n, '2', -p, '0', -o, /dev/null]}")
			u.must("bash", "-c", start)
			u.until("test -s held")

			id := strings.TrimSpace(u.must("cat", "id"))
			for file, hosts := range map[string]string{"pair.json": "n5 n6", "srun.json": "n5 n6", "all.json": "n5 n6 n7 n8"} {
				result := u.resultIn(file)
				c := result.Cases[0]
				if result.Verdict != store.VerdictPass || c.Job != id || c.Shared || strings.Join(c.Hosts, " ") != hosts {
					t.Errorf("%s: want a pass on %s in job %s, got %+v\n%s", file, hosts, id, c, u.Run("cat", c.Blame))
				}
			}
			links := u.resultIn("links.json")
			if links.Verdict != store.VerdictFail || links.Cases[0].Links.Measured != 12 {
				t.Errorf("the link test gave %s: %+v", links.Verdict, links.Cases[0].Links)
			}
			wantOnlyNode(t, u.resultIn("sweep.json"), "n7")
			if errors := u.must("cat", "held", "errors"); !strings.HasPrefix(errors, "2\n") || !strings.Contains(errors, "could never start") {
				t.Errorf("a job that needs this one's hosts gave:\n%s", errors)
			}
			u.until(`[[ -z $(squeue -h) ]]`)
		})
	}
}

func TestARunEndsWithTheJobThatItIsIn(t *testing.T) {
	u := newUser(t)
	u.write("nap.yaml", "{name: nap, launch: each-host, command: [bash, -c, 'touch began; sleep 100']}")
	id := u.must("sbatch", "--parsable", "-N2", "--wrap", "benchctl submit nap.yaml")
	u.until("test -e began")
	u.must("scancel", "--signal=KILL", "--full", strings.TrimSpace(id))
	u.until(`[[ -z $(squeue -h) ]]`)
	result := u.benchctl(3, "wait")
	if !slices.Contains([]store.State{store.Cancelled, store.Failed}, result.Cases[0].State) {
		t.Errorf("the case is %s: %s", result.Cases[0].State, result.Cases[0].Reason)
	}
}
