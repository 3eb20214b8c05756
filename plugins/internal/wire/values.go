package wire

import (
	"benchctl/plugins/protocol"
	"benchctl/results/measure"
	"benchctl/results/parsers"
	"benchctl/schedulers"
)

// Each converts a list.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// The From functions make messages of Go values, and the To functions undo them.

func FromRequest(r schedulers.Request) *protocol.Request {
	return &protocol.Request{
		Token: r.Token, Dir: r.Dir, Script: r.Script, Output: r.Output, Queue: r.Queue, Account: r.Account, Group: r.Group,
		Hosts: r.Hosts, Nodes: int64(r.Nodes), TasksPerNode: int64(r.TasksPerNode), CpusPerTask: int64(r.CPUsPerTask),
		MemoryMib: r.MemoryMiB, Gpus: int64(r.GPUs), Exclusive: r.Exclusive, Minutes: int64(r.Minutes),
		SurviveNodeFailure: r.SurviveNodeFailure, Env: r.Env, Esub: r.Esub, Application: r.Application, Args: r.Args,
		Reservation: r.Reservation, Qos: r.QOS, Exclude: r.Exclude,
	}
}

func ToRequest(r *protocol.Request) schedulers.Request {
	return schedulers.Request{
		Token: r.Token, Dir: r.Dir, Script: r.Script, Output: r.Output, Queue: r.Queue, Account: r.Account, Group: r.Group,
		Hosts: r.Hosts, Nodes: int(r.Nodes), TasksPerNode: int(r.TasksPerNode), CPUsPerTask: int(r.CpusPerTask),
		MemoryMiB: r.MemoryMib, GPUs: int(r.Gpus), Exclusive: r.Exclusive, Minutes: int(r.Minutes),
		SurviveNodeFailure: r.SurviveNodeFailure, Env: r.Env, Esub: r.Esub, Application: r.Application, Args: r.Args,
		Reservation: r.Reservation, QOS: r.Qos, Exclude: r.Exclude,
	}
}

func FromDescription(d schedulers.Description) *protocol.Description {
	a := d.Allocation
	return &protocol.Description{
		Directives: d.Directives, Command: d.Command, Env: d.Env, ScriptOnStdin: d.ScriptOnStdin,
		Allocation: &protocol.Allocation{
			JobId: a.JobID, ListHosts: a.ListHosts, HostName: a.HostName, OnHosts: a.OnHosts,
			Ranks: a.Ranks, Sharing: a.Sharing, Native: a.Native, SingleHost: a.SingleHost, OneAtATime: a.OneAtATime,
		},
	}
}

func ToDescription(d *protocol.Description) schedulers.Description {
	a := d.GetAllocation()
	return schedulers.Description{
		Directives: d.GetDirectives(), Command: d.GetCommand(), Env: d.GetEnv(), ScriptOnStdin: d.GetScriptOnStdin(),
		Allocation: schedulers.Allocation{
			JobID: a.GetJobId(), ListHosts: a.GetListHosts(), HostName: a.GetHostName(), OnHosts: a.GetOnHosts(),
			Ranks: a.GetRanks(), Sharing: a.GetSharing(), Native: a.GetNative(), SingleHost: a.GetSingleHost(),
			OneAtATime: a.GetOneAtATime(),
		},
	}
}

func FromJob(j schedulers.Job) *protocol.Job {
	return &protocol.Job{Id: j.ID, Token: j.Token, Dir: j.Dir}
}

func ToJob(j *protocol.Job) schedulers.Job {
	return schedulers.Job{ID: j.Id, Token: j.Token, Dir: j.Dir}
}

func FromStatus(s schedulers.Status) *protocol.Status {
	return &protocol.Status{Id: s.ID, State: string(s.State), Reason: valid(s.Reason)}
}

func ToStatus(s *protocol.Status) schedulers.Status {
	return schedulers.Status{ID: s.Id, State: schedulers.State(s.State), Reason: s.Reason}
}

func FromHost(h schedulers.Host) *protocol.Host {
	return &protocol.Host{Name: h.Name, Usable: h.Usable, Idle: h.Idle, State: h.State, Reason: valid(h.Reason)}
}

func ToHost(h *protocol.Host) schedulers.Host {
	return schedulers.Host{Name: h.Name, Usable: h.Usable, Idle: h.Idle, State: h.State, Reason: h.Reason}
}

func FromGPUs(gpus map[string]int) *protocol.GPUCounts {
	counts := &protocol.GPUCounts{ByHost: make(map[string]int64, len(gpus))}
	for host, count := range gpus {
		counts.ByHost[host] = int64(count)
	}
	return counts
}

func ToGPUs(counts *protocol.GPUCounts) map[string]int {
	gpus := make(map[string]int, len(counts.GetByHost()))
	for host, count := range counts.GetByHost() {
		gpus[host] = int(count)
	}
	return gpus
}

func FromLog(l parsers.Log) *protocol.Log {
	return &protocol.Log{
		Status: string(l.Status),
		Problems: Each(l.Problems, func(p parsers.Problem) *protocol.Problem {
			return &protocol.Problem{Line: int64(p.Line), Message: valid(p.Message)}
		}),
		Measurements: Each(l.Measurements, func(m measure.Measurement) *protocol.Measurement {
			return &protocol.Measurement{
				Benchmark: m.Benchmark, Metric: m.Metric, Value: m.Value, Unit: m.Unit,
				Size: m.Size, Procs: int64(m.Procs), Labels: m.Labels, Better: string(m.Better),
			}
		}),
	}
}

func ToLog(l *protocol.Log) parsers.Log {
	return parsers.Log{
		Status: parsers.Status(l.GetStatus()),
		Problems: Each(l.GetProblems(), func(p *protocol.Problem) parsers.Problem {
			return parsers.Problem{Line: int(p.Line), Message: p.Message}
		}),
		Measurements: Each(l.GetMeasurements(), func(m *protocol.Measurement) measure.Measurement {
			return measure.Measurement{
				Benchmark: m.Benchmark, Metric: m.Metric, Value: m.Value, Unit: m.Unit,
				Size: m.Size, Procs: int(m.Procs), Labels: m.Labels, Better: measure.Better(m.Better),
			}
		}),
	}
}
