package slurm

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"benchctl/schedulers/internal/slurmjob"
)

// jobLimits maps sacctmgr's limits on the number of running jobs to their kinds.
var jobLimits = map[string]slurmjob.LimitKind{
	"GrpJobs":   slurmjob.Group,
	"MaxJobs":   slurmjob.PerUser,
	"MaxJobsPU": slurmjob.PerUser,
	"MaxJobsPA": slurmjob.PerAccount,
}

const groupLimits = "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpWall"

// QOS implements slurmjob.Source.
func (c *commands) QOS(ctx context.Context) (map[string]slurmjob.QOS, error) {
	const columns = "Name,Flags,UsageFactor,LimitFactor," + groupLimits +
		",MaxTRESPU,MaxTRESPA,MaxTRESRunMinsPU,MaxTRESRunMinsPA,MaxJobsPU,MaxJobsPA"
	table, err := c.sacctmgr(ctx, columns, "qos")
	all := map[string]slurmjob.QOS{}
	for _, row := range table {
		qos := slurmjob.QOS{Limits: limitsOf(row), OverPartition: strings.Contains(row["Flags"], "OverPartQOS")}
		qos.UsageFactor, _ = strconv.ParseFloat(row["UsageFactor"], 64)
		qos.LimitFactor, _ = strconv.ParseFloat(row["LimitFactor"], 64)
		all[row["Name"]] = qos
	}
	return all, err
}

// Associations implements slurmjob.Source.
func (c *commands) Associations(ctx context.Context, account string) ([]slurmjob.Association, error) {
	cluster, err := c.setting(ctx, "ClusterName")
	if err != nil {
		return nil, err
	}
	const columns = "User,Partition,ParentName," + groupLimits + ",MaxJobs"
	table, err := c.sacctmgr(ctx, columns, "associations", "where", "cluster="+cluster, "account="+account)
	var all []slurmjob.Association
	for _, row := range table {
		all = append(all, slurmjob.Association{
			User: row["User"], Partition: row["Partition"], Parent: row["ParentName"], Limits: limitsOf(row),
		})
	}
	return all, err
}

// sacctmgr gives each row by the names of its columns.
func (c *commands) sacctmgr(ctx context.Context, columns string, what ...string) ([]map[string]string, error) {
	args := slices.Concat([]string{"sacctmgr", "--noheader", "--parsable2", "show"}, what)
	output, err := c.run(ctx, append(args, "format="+columns)...)
	names := strings.Split(columns, ",")
	var table []map[string]string
	for _, values := range rows(output, "|", len(names)) {
		row := map[string]string{}
		for i, name := range names {
			row[name] = values[i]
		}
		table = append(table, row)
	}
	return table, err
}

func limitsOf(row map[string]string) slurmjob.Limits {
	limits := slurmjob.Limits{}
	for column, value := range row {
		if strings.Contains(column, "TRES") {
			limits[slurmjob.LimitKind(column)] = slurmjob.ParseTRES(value)
		}
	}
	for column, kind := range jobLimits {
		if row[column] != "" {
			limits.LimitJobs(kind, count(row[column]))
		}
	}
	if row["GrpWall"] != "" {
		limits.LimitWall(minutes(row["GrpWall"]))
	}
	return limits
}
