package slurmrest

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"benchctl/schedulers/internal/slurmjob"
)

type tresList []struct {
	Type, Name string
	Count      float64
}

func (list tresList) tres() slurmjob.TRES {
	tres := slurmjob.TRES{}
	for _, item := range list {
		if item.Count >= 0 {
			tres[strings.TrimSuffix(item.Type+"/"+item.Name, "/")] = item.Count
		}
	}
	return tres
}

func limitJobs(limits slurmjob.Limits, kind slurmjob.LimitKind, most number) {
	if most.Set {
		limits.LimitJobs(kind, most.int())
	}
}

func limitWall(limits slurmjob.Limits, minutes number) {
	if minutes.Set {
		limits.LimitWall(minutes.int())
	}
}

type qosInfo struct {
	Name        string
	Flags       words
	UsageFactor number `json:"usage_factor"`
	Limits      struct {
		Factor number
		Max    struct {
			ActiveJobs struct{ Count number } `json:"active_jobs"`
			Jobs       struct {
				ActiveJobs struct {
					Per struct{ Account, User number }
				} `json:"active_jobs"`
			}
			WallClock struct{ Per struct{ QOS number } } `json:"wall_clock"`
			TRES      struct {
				Total   tresList
				Per     struct{ Account, User tresList }
				Minutes struct {
					Total tresList
					Per   struct{ QOS, Account, User tresList }
				}
			}
		}
	}
}

// QOS implements slurmjob.Source.
func (c *controller) QOS(ctx context.Context) (map[string]slurmjob.QOS, error) {
	var answer struct {
		envelope
		QOS []qosInfo
	}
	err := c.getAccounting(ctx, "qos", &answer)
	all := map[string]slurmjob.QOS{}
	for _, q := range answer.QOS {
		most := q.Limits.Max
		limits := slurmjob.Limits{
			slurmjob.Group:                most.TRES.Total.tres(),
			slurmjob.GroupMinutes:         most.TRES.Minutes.Total.tres(),
			slurmjob.GroupRunMinutes:      most.TRES.Minutes.Per.QOS.tres(),
			slurmjob.PerUser:              most.TRES.Per.User.tres(),
			slurmjob.PerAccount:           most.TRES.Per.Account.tres(),
			slurmjob.PerUserRunMinutes:    most.TRES.Minutes.Per.User.tres(),
			slurmjob.PerAccountRunMinutes: most.TRES.Minutes.Per.Account.tres(),
		}
		limitJobs(limits, slurmjob.Group, most.ActiveJobs.Count)
		limitJobs(limits, slurmjob.PerUser, most.Jobs.ActiveJobs.Per.User)
		limitJobs(limits, slurmjob.PerAccount, most.Jobs.ActiveJobs.Per.Account)
		limitWall(limits, most.WallClock.Per.QOS)
		all[q.Name] = slurmjob.QOS{
			Limits:        limits,
			OverPartition: slices.Contains(q.Flags, "OVERRIDE_PARTITION_QOS"),
			UsageFactor:   q.UsageFactor.Number,
			LimitFactor:   q.Limits.Factor.Number,
		}
	}
	return all, err
}

type associationInfo struct {
	User, Partition string
	Parent          string `json:"parent_account"`
	Max             struct {
		Jobs struct {
			Active number
			Per    struct{ Count number }
		}
		Per struct {
			Account struct {
				WallClock number `json:"wall_clock"`
			}
		}
		TRES struct {
			Total tresList
			Group struct{ Minutes, Active tresList }
		}
	}
}

// Associations implements slurmjob.Source.
func (c *controller) Associations(ctx context.Context, account string) ([]slurmjob.Association, error) {
	query := url.Values{"account": {account}, "cluster": {c.clusterName()}}
	var answer struct {
		envelope
		Associations []associationInfo
	}
	err := c.getAccounting(ctx, "associations?"+query.Encode(), &answer)
	var all []slurmjob.Association
	for _, a := range answer.Associations {
		limits := slurmjob.Limits{
			slurmjob.Group:           a.Max.TRES.Total.tres(),
			slurmjob.GroupMinutes:    a.Max.TRES.Group.Minutes.tres(),
			slurmjob.GroupRunMinutes: a.Max.TRES.Group.Active.tres(),
		}
		limitJobs(limits, slurmjob.Group, a.Max.Jobs.Per.Count)
		limitJobs(limits, slurmjob.PerUser, a.Max.Jobs.Active)
		limitWall(limits, a.Max.Per.Account.WallClock)
		all = append(all, slurmjob.Association{User: a.User, Partition: a.Partition, Parent: a.Parent, Limits: limits})
	}
	return all, err
}
