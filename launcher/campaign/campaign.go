// Package campaign turns a suite into the launcher's order, and makes the builds that it needs.
package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"benchctl/containers"
	"benchctl/internal/suggest"
	"benchctl/launcher"
	"benchctl/recipes"
	"benchctl/recipes/suite"
	"benchctl/templates"
)

// Options are what flags and settings add to a suite.
type Options struct {
	// Flags holds the parameters, variables, arguments, resources and placement that beat the suite's.
	Flags launcher.Entry
	// SiteEnv yields to the variables of variants and runs.
	SiteEnv map[string]string
	// Repeat beats the suite's if it is not zero.
	Repeat int
	// Only holds patterns of which a case must match one.
	Only []string
	// Stacks narrows the suite's stacks, or serves where it names none; failing that, UsualStack chooses.
	Stacks     []string
	UsualStack func(*recipes.Recipe, recipes.Resources) string
	Known      recipes.Stacks
	Container  func(recipes.Stack) containers.Container
	// Rebuild passes over finished builds.
	Rebuild bool
}

// Campaign is a suite with its options.
type Campaign struct {
	Options
	suite  *suite.Suite
	stacks map[string]*stack
	// only and excludes are the compiled filters; excludes has the suite's first and then each run's.
	only     []*filter
	excludes [][]*filter

	// builds are in the order in which cases first need them, a stack's before those against it.
	builds []*build
	notes  []string
	// used holds the parts of the suite that have cases, by their list and index in the file.
	used map[part]any
}

type part struct {
	list  string
	index int
}

// stack is a suite's over the site's.
type stack struct {
	suite.Stack
	// index is its place in the suite, or -1.
	index      int
	build      *build
	benchmarks map[string]*build
}

// New checks a suite against the site's stacks and the flags.
func New(s *suite.Suite, options Options) (*Campaign, error) {
	c := &Campaign{Options: options, suite: s, stacks: map[string]*stack{}}
	for name, known := range options.Known {
		c.stacks[name] = &stack{Stack: suite.Stack{Name: name, Stack: known}, index: -1}
	}
	for i, own := range s.Stacks {
		base, err := options.Known.Get(cmp.Or(own.Base, own.Name))
		if err != nil && own.Base != "" {
			return nil, s.At(err, "stacks", i, "base")
		}
		own.Stack = own.Over(base)
		c.stacks[own.Name] = &stack{Stack: own, index: i}
	}
	unknown := func(name string) error {
		if c.stacks[name] != nil {
			return nil
		}
		return suggest.Unknown("stack", name, slices.Collect(maps.Keys(c.stacks)))
	}
	params := []string{}
	for i, run := range s.Runs {
		for j, name := range run.Stacks {
			if err := unknown(name); err != nil {
				return nil, s.At(err, "runs", i, "stacks", j)
			}
		}
		for _, name := range run.Recipes {
			params = slices.AppendSeq(params, maps.Keys(s.Recipe(name).Params))
			if err := unknown(c.usualStack(&run, s.Recipe(name))); err != nil {
				return nil, s.At(err, "runs", i, "recipes")
			}
		}
	}
	params = slices.Compact(slices.Sorted(slices.Values(params)))
	for _, name := range options.Stacks {
		if err := unknown(name); err != nil {
			return nil, err
		}
	}
	for name := range options.Flags.Params {
		if !slices.Contains(params, name) {
			return nil, fmt.Errorf("--set: %w", suggest.Unknown("parameter", name, params))
		}
	}
	return c, c.compileFilters(params)
}

// Fill gives an order the suite's entries, builds, notes and reports. Until Build has run, builds have stand-in folders.
func (c *Campaign) Fill(order *launcher.Order) error {
	c.notes, c.used = nil, map[part]any{}
	cells, err := c.cells(order)
	if err != nil {
		return err
	}
	for _, cell := range cells {
		if err := c.need(cell); err != nil {
			return err
		}
	}
	order.Entries, order.Builds, order.Repeat = nil, nil, 0
	for _, b := range c.builds {
		if err := c.addBuild(order, b); err != nil {
			return err
		}
	}
	order.Entries = slices.Grow(order.Entries, len(cells))
	for _, cell := range cells {
		entry, err := c.entry(cell)
		if err != nil {
			return c.suite.At(err, "runs", cell.index)
		}
		order.Entries = append(order.Entries, entry)
	}
	order.Trial, order.Notes, order.Reports = order.Trial || c.suite.Trial, c.notes, c.suite.Reports
	return nil
}

// Unfilled lists the placeholders in the parts of the suite that Fill found cases for.
func (c *Campaign) Unfilled() error {
	errs := []error{c.suite.Unfilled(c.suite.Reports, "reports"), c.suite.Unfilled(c.suite.Hooks, "hooks"), c.suite.Unfilled(c.suite.Variants, "variants")}
	for _, list := range []string{"stacks", "builds", "recipes", "runs"} {
		for i := range max(len(c.suite.Stacks), len(c.suite.Builds), len(c.suite.Recipes), len(c.suite.Runs)) {
			errs = append(errs, c.suite.Unfilled(c.used[part{list, i}], list, i))
		}
	}
	return errors.Join(errs...)
}

func (c *Campaign) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// entry lays the stack, its variant, the benchmark's build, the run and the flags over one another.
func (c *Campaign) entry(cell *cell) (launcher.Entry, error) {
	run, entry := cell.run, c.Flags
	software, err := cell.stack.software()
	if err != nil {
		return entry, err
	}
	entry.StackName, entry.Container, entry.Params, entry.Sweep = cell.stack.Name, c.Container(software), cell.params, cell.sweep
	entry.Args, entry.Mapping, entry.Binding = slices.Concat(run.Args, entry.Args), cell.placement, cmp.Or(entry.Binding, run.Bind)
	entry.Pass, entry.Retries, entry.Repeat = run.Pass, *cmp.Or(run.Retries, &c.suite.Retries), c.repeats(run)
	benchmark := cell.stack.benchmarks[run.Build]
	if benchmark != nil {
		software, entry.Dir = benchmark.layer.On(software), benchmark.workDir()
		software.Dirs = slices.Concat([]string{entry.Dir}, software.Dirs)
	}
	entry.Stack = run.On(cell.variant.On(software))
	// The launcher puts a recipe's variables over a stack's, but a variant's and a run's must win.
	entry.Env = suite.Layer{Env: entry.Env}.On(run.On(cell.variant.On(recipes.Stack{Env: c.SiteEnv}))).Env
	for _, b := range []*build{cell.stack.build, benchmark} {
		b.serve(&entry)
	}
	entry.Blocked = cmp.Or(entry.Blocked, cell.blocked)
	entry.Hooks = templates.Nest(
		templates.HooksOf("suite", c.suite.Hooks),
		templates.HooksOf("stack "+cell.stack.Name, cell.stack.Hooks),
		templates.HooksOf(fmt.Sprint("run ", cell.index), run.Hooks))
	return entry, c.setResources(&entry, cell)
}

func (c *Campaign) usualStack(run *suite.Run, recipe *recipes.Recipe) string {
	return c.UsualStack(recipe, c.Flags.Resources.Over(run.Resources).Over(c.suite.Resources))
}

func (c *Campaign) repeats(run *suite.Run) int {
	return cmp.Or(c.Repeat, run.Repeat, c.suite.Repeat, 1)
}

// software is the stack with its installation first on the paths.
func (s *stack) software() (recipes.Stack, error) {
	software := s.Stack.Stack
	if s.build == nil {
		return software, nil
	}
	setup, err := templates.UsePrefix(s.build.prefix())
	software.Setup = slices.Concat([]string{setup}, software.Setup)
	return software, err
}
