package slurmrest

import "testing"

func TestAUnixGroupIsNotTakenForAnAccount(t *testing.T) {
	const description = "uid 1 not in group permitted to use this partition (qa). groups allowed: adm"
	if got := (jobInfo{Reason: "AccountNotAllowed", Description: description}).job().Reason; got != description {
		t.Errorf("the reason is %q", got)
	}
}
