package store

import (
	"cmp"
	"os"
	"path/filepath"
)

// Dir is the absolute path of one run.
type Dir string

// Path joins names onto the run's directory.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// IsRun reports whether the directory holds a whole plan.
func (d Dir) IsRun() bool {
	_, err := os.Stat(d.Path("run.json"))
	return err == nil
}

// IsMine reports whether the run belongs to the user of this process.
func (d Dir) IsMine() bool { return Store(filepath.Dir(filepath.Dir(string(d)))).OwnsRun(d) }

// ResultPath is the result as last collected. It is derived from the logs and
// records, and is absent until the run has ended.
func (d Dir) ResultPath() string { return d.Path("results.json") }

// ReadResult reads the file at ResultPath.
func (d Dir) ReadResult() (*Result, error) {
	var result Result
	if err := ReadJSON(d.ResultPath(), &result); err != nil {
		return &result, err
	}
	// Format 1 names the directory in which the run was last collected, which may have had any name.
	collectedIn, resolve := Dir(cmp.Or(result.Dir, string(d))), d.Resolver(result.Run)
	result.Dir = string(d)
	found := result.withPaths(func(path string) string { return resolve(collectedIn.Relative(path)) })
	// An older benchctl saved secrets in the clear.
	return found.WithoutSecrets(), nil
}

// WriteResult replaces the file at ResultPath. It then changes the time of the
// directory of runs, which is all that the history index watches.
func (d Dir) WriteResult(result *Result) error {
	stored := result.withPaths(d.Relative)
	stored.Dir = ""
	if err := ReplaceJSON(d.ResultPath(), stored); err != nil {
		return err
	}
	// Unlike setting the time, this works for every user of a shared store.
	if mark, err := os.CreateTemp(filepath.Dir(string(d)), ".changed-"); err == nil {
		mark.Close()
		os.Remove(mark.Name())
	}
	return nil
}
