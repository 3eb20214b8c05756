package launcher

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"syscall"

	"benchctl/results/store"
)

// Finished returns the saved result of a run that has ended.
func Finished(dir store.Dir) (*store.Result, bool) {
	result, err := dir.ReadResult()
	return result, err == nil && result.Format >= 1 && result.Format <= Format && result.Verdict != ""
}

// save stores a final result and returns it, unless that would put a poorer one in place of the last.
func (m *Monitor) save(result *store.Result) (*store.Result, error) {
	if m.run.Dir.LogsAreMasked() {
		// What was overwritten as a secret may also have been a value, a label or the text that was expected.
		if saved, found := Finished(m.run.Dir); found {
			return saved, nil
		}
	}
	// A pass has all its evidence, and only the hosts' facts can have gone.
	if result.Verdict != store.VerdictPass || lacksFacts(result) {
		if saved, found := Finished(m.run.Dir); found {
			if m.lostFilesOf(saved) {
				saved.Notes = append(saved.Notes, "some of the run's logs are gone, so this is the result that was saved before")
				return saved, nil
			}
			keepValues(result, saved)
		}
	}
	if m.readOnly {
		return result, nil
	}
	err := m.run.Dir.WriteResult(result)
	if err == nil {
		err = store.ReplaceJSON(m.run.Dir.Path(summaryFile), summarise(result))
	}
	// The result can be derived again, so a run that cannot be written to can still be read, cancelled and pruned.
	if isDiskFull(err) {
		result.Notes = append(result.Notes, "the store is full, so this result is not saved; `benchctl collect` saves it later")
		return result, nil
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return result, nil
	}
	return result, err
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func lacksFacts(result *store.Result) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(result.Facts)), func(f store.Facts) bool { return f.Kernel == "" })
}

// lostFilesOf reports whether files that a saved result was judged by have since been removed or cut.
func (m *Monitor) lostFilesOf(saved *store.Result) bool {
	for _, c := range slices.Concat(saved.Cases, saved.Retests) {
		inPlan := c.ID >= 1 && c.ID <= len(m.cases)
		switch {
		case c.Matrix != "" && isGone(c.Matrix):
			return true
		case c.State == store.Succeeded:
			if inPlan && m.cases[c.ID-1].lacksFiles {
				return true
			}
		case len(c.Measurements) > 0 && slices.ContainsFunc(slices.Collect(maps.Values(c.Logs)), isGone):
			return true
		}
	}
	return false
}

// keepValues gives a case that now yields nothing, as when its parser is missing, the values that it gave before.
// Its state stays the new one.
func keepValues(result, saved *store.Result) {
	before := make(map[int]*store.CaseResult, len(saved.Cases))
	for i := range saved.Cases {
		before[saved.Cases[i].ID] = &saved.Cases[i]
	}
	for i := range result.Cases {
		c := &result.Cases[i]
		old := before[c.ID]
		if old != nil && old.Attempt == c.Attempt && c.State == store.Failed && len(c.Measurements) == 0 {
			c.Measurements = old.Measurements
		}
	}
	for host, facts := range result.Facts {
		if old, known := saved.Facts[host]; known && facts.Kernel == "" {
			result.Facts[host] = old
		}
	}
}
