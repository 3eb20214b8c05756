package slurmjob

import (
	"errors"
	"strings"
	"testing"
	"time"

	"benchctl/schedulers"
)

func TestALimitOfZeroIsNamedAsSacctmgrNamesIt(t *testing.T) {
	limits := func(most int) Limits {
		l := Limits{}
		l.LimitWall(most)
		for _, kind := range []LimitKind{Group, PerUser, PerAccount} {
			l.LimitJobs(kind, most)
		}
		return l
	}
	const qos = ", which lets no job run); choose another --qos"
	const account = ", which lets no job run); choose another --account"
	for reason, words := range map[string]string{
		"QOSGrpWallLimit":        "own has GrpWall=00:00:00" + qos,
		"QOSGrpJobsLimit":        "own has GrpJobs=0" + qos,
		"QOSMaxJobsPerUserLimit": "own has MaxJobsPerUser=0" + qos,
		"MaxJobsPerAccount":      "own has MaxJobsPerAccount=0" + qos,
		"AssocGrpWallLimit":      "group has GrpWall=00:00:00" + account,
		"AssocGrpJobsLimit":      "group has GrpJobs=0" + account,
		"AssocMaxJobsLimit":      "group has MaxJobs=0" + account,
	} {
		for most, want := range []string{words, ""} {
			s := newSite()
			s.qos = map[string]QOS{"own": {Limits: limits(most), UsageFactor: 1}}
			s.associations = map[string][]Association{"group": {{User: "ann", Limits: limits(most)}}}
			expect(t, s, Job{Reason: reason, Nodes: 1, Minutes: 1}, want)
		}
	}
}

func TestANewReasonIsLookedIntoAtOnce(t *testing.T) {
	forGood := time.Now().AddDate(1, 0, 0)
	for words, change := range map[string]func(*site){
		"n2 is draining": func(s *site) { s.states["n2"] = "draining" },
		"n2 is in reservation r": func(s *site) {
			s.reservations = []Reservation{{Name: "r", Nodes: []string{"n2"}, End: forGood}}
		},
	} {
		s := newSite()
		c := NewCluster(s)
		judge(t, c, Job{Reason: "Resources", Nodes: 1, Required: "n2"})
		change(s)
		status := judge(t, c, Job{Reason: "ReqNodeNotAvail", Nodes: 1, Required: "n2"})
		if status.State != schedulers.Impossible || !strings.Contains(status.Reason, words) {
			t.Errorf("got %+v, want %q", status, words)
		}
	}
}

func TestReasonsThatRecurCostNoQueries(t *testing.T) {
	s := newSite()
	c := NewCluster(s)
	for range 5 {
		for _, reason := range []string{"Resources", "None", "Priority", "ReqNodeNotAvail"} {
			judge(t, c, Job{Reason: reason, Nodes: 1})
		}
	}
	if s.listings != 2 {
		t.Errorf("the nodes were listed %d times", s.listings)
	}
}

func TestAJobSaysWhenItsReservationStarts(t *testing.T) {
	for year, want := range map[int]string{2999: "Reservation (r starts on 2999-02-01 08:00)", 1999: "Reservation"} {
		s := newSite()
		s.reservations = []Reservation{{Name: "r", Start: time.Date(year, 2, 1, 8, 0, 0, 0, time.Local)}}
		status := judge(t, NewCluster(s), Job{Reason: "Reservation", Nodes: 1, Reservation: "r"})
		if status.State != schedulers.Pending || status.Reason != want {
			t.Errorf("got %+v, want %q", status, want)
		}
	}
}

func TestAPartitionsSizeAndTime(t *testing.T) {
	s := newSite()
	s.partition.MaxMinutes, s.partition.MaxNodes = 1, 1
	expect(t, s, Job{Reason: "PartitionTimeLimit", Nodes: 1, Minutes: 2},
		"allows 1 minute, and the job asks for 2); lower --time (a job asks for about half a minute more")
	expect(t, s, Job{Reason: "PartitionNodeLimit", Nodes: 2},
		"at most 1 node, not 2); "+fewerNodes+", or choose another --queue")
}

func TestARefusalNamesThePartitionsSetting(t *testing.T) {
	const denied, noNodes = "Access/permission denied", "Requested node configuration is not available"
	type request = schedulers.Request
	for _, c := range []struct {
		partition Partition
		request   request
		verdict   string
		want      string
	}{
		{Partition{RootOnly: true}, request{}, denied, "qa takes jobs only from root); choose another --queue"},
		{Partition{SubmitHosts: "n1"}, request{}, denied, "submitted on n1); submit from there"},
		{Partition{NeedsReservation: true}, request{}, denied, "only with a reservation); give a --reservation"},
		{Partition{NeedsReservation: true, RootOnly: true}, request{Reservation: "r"}, denied, "jobs only from root)"},
		{Partition{}, request{}, denied, "may take jobs only from root, only from certain hosts, or"},
		{Partition{MaxCPUsPerNode: 2}, request{Exclusive: true}, noNodes, "whole nodes); give --exclusive=false, or"},
		{Partition{MaxCPUsPerNode: 2}, request{CPUsPerTask: 3}, noNodes, "MaxCPUsPerNode=2, and the job asks for 3"},
		{Partition{MaxCPUsPerNode: 8}, request{Exclusive: true}, noNodes, "available; change --hosts"},
		{Partition{}, request{Hosts: []string{"n3"}, GPUs: 1}, noNodes, "needs 1 node, and 0 of"},
	} {
		s := newSite()
		s.partition = c.partition
		s.partition.Name = "qa"
		_, err := NewCluster(s).Submit(t.Context(), c.request, func(Placement) (string, error) {
			return "", SubmitError(errors.New(c.verdict), c.verdict)
		})
		if !errors.Is(err, schedulers.ErrRefused) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
