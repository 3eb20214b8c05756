package store

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Files hold paths relative to their run, so that it can be moved. In memory and in output they are absolute.

// Relative is a path as the run's files hold it. One that leads out of the run stays absolute.
func (d Dir) Relative(path string) string {
	return strings.TrimPrefix(path, string(d)+"/")
}

// Resolver undoes Relative for the run with this id. Format 1 holds absolute paths, to where the run was made.
func (d Dir) Resolver(id string) func(path string) string {
	within := "/runs/" + id + "/"
	return func(path string) string {
		if path == "" {
			return ""
		}
		if !filepath.IsAbs(path) {
			// A run from elsewhere must not lead out of its directory by "..".
			return string(d) + filepath.Clean("/"+path)
		}
		if at := strings.LastIndex(path, within); at >= 0 {
			return d.Path(path[at+len(within):])
		}
		return path
	}
}

// WithPaths is a copy of the case with each of its paths changed.
func (c CaseResult) WithPaths(change func(string) string) CaseResult {
	c.Script, c.Blame, c.Matrix = change(c.Script), change(c.Blame), change(c.Matrix)
	c.Logs = maps.Clone(c.Logs)
	for host, path := range c.Logs {
		c.Logs[host] = change(path)
	}
	c.Earlier = withPaths(c.Earlier, change)
	return c
}

func withPaths(cases []CaseResult, change func(string) string) []CaseResult {
	cases = slices.Clone(cases)
	for i := range cases {
		cases[i] = cases[i].WithPaths(change)
	}
	return cases
}

func (r Result) withPaths(change func(string) string) *Result {
	r.Cases, r.Retests = withPaths(r.Cases, change), withPaths(r.Retests, change)
	r.Jobs, r.Builds = slices.Clone(r.Jobs), slices.Clone(r.Builds)
	for i := range r.Jobs {
		r.Jobs[i].Script = change(r.Jobs[i].Script)
	}
	for i := range r.Builds {
		r.Builds[i].Log = change(r.Builds[i].Log)
	}
	return &r
}
