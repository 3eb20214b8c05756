package plugins

import (
	"fmt"
	"reflect"

	"benchctl/schedulers"
)

// placement is a part of a request that decides where a job runs, and that a plugin may never have heard of.
type placement struct {
	flag string
	// without is the request less this part.
	without schedulers.Request
}

func placementsOf(r schedulers.Request) []placement {
	var found []placement
	if r.Reservation != "" {
		without := r
		without.Reservation = ""
		found = append(found, placement{"--reservation", without})
	}
	if r.QOS != "" {
		without := r
		without.QOS = ""
		found = append(found, placement{"--qos", without})
	}
	if len(r.Exclude) > 0 {
		without := r
		without.Exclude = nil
		found = append(found, placement{"--exclude", without})
	}
	return found
}

// checkPlacement fails if the plugin would ignore a part of the request that decides where the job runs.
func (s scheduler) checkPlacement(r schedulers.Request, description schedulers.Description) error {
	for _, p := range placementsOf(r) {
		if !s.heeds(p, description) {
			const advice = "update the plugin, or give the scheduler's own option with --scheduler-arg"
			return fmt.Errorf("plugin %s would ignore %s; %s", s.plugin.Name, p.flag, advice)
		}
	}
	return nil
}

// heeds does not take the plugin's word alone: code that was only compiled again receives the field, and drops it.
func (s scheduler) heeds(p placement, description schedulers.Description) bool {
	if !s.info.ReadsPlacement {
		return false
	}
	other, err := s.describe(p.without)
	return err != nil || !reflect.DeepEqual(other, description)
}
