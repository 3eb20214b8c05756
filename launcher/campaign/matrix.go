package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"benchctl/launcher"
	"benchctl/launcher/sweep"
	"benchctl/recipes"
	"benchctl/recipes/suite"
)

// filterSlack is how many times the limit of cases a matrix may be before its filters thin it out.
const filterSlack = 10

// block is one recipe of one run, with the axes that multiply into its cases.
type block struct {
	run    *suite.Run
	index  int
	recipe *recipes.Recipe
	stacks []*stack
	params map[string][]string
	layout
	sweep *sweep.Options
}

// cell is one entry: a point of a block, whose parameters may still multiply.
type cell struct {
	*block
	stack     *stack
	variant   suite.Variant
	shape     recipes.Shape
	placement recipes.Mapping
	params    map[string][]string
	blocked   string
}

func count(params map[string][]string) float64 {
	total := 1.0
	for _, values := range params {
		total *= float64(len(values))
	}
	return total
}

// cells counts the matrix before it expands any of it.
func (c *Campaign) cells(order *launcher.Order) (cells []*cell, err error) {
	limit := float64(cmp.Or(order.MaxCases, launcher.DefaultMaxCases))
	allowed, size := limit, 0.0
	if len(c.only)+len(slices.Concat(c.excludes...)) > 0 {
		allowed *= filterSlack
	}
	var blocks []*block
	for i := range c.suite.Runs {
		if run := &c.suite.Runs[i]; run.Skip {
			c.note("run %s is skipped", cmp.Or(run.Name, strings.Join(run.Recipes, ", ")))
			continue
		}
		for _, name := range c.suite.Runs[i].Recipes {
			b, err := c.block(i, c.suite.Recipe(name), len(order.Where.Hosts), allowed)
			if err != nil {
				return nil, err
			}
			variants := 0
			for _, s := range b.stacks {
				variants += len(c.variantsOf(b.run, s))
			}
			if size += float64(variants) * b.size() * count(b.params) * float64(c.repeats(b.run)); size > allowed {
				return nil, c.suite.At(fmt.Errorf("the plan has at least %.0f cases, and the limit is %.0f (setting max_cases)", size, limit), "runs", i)
			}
			blocks = append(blocks, b)
		}
	}
	for _, b := range blocks {
		if cells, err = c.expand(b, cells); err != nil {
			return nil, c.suite.At(err, "runs", b.index)
		}
		if float64(len(cells)) > limit {
			return nil, fmt.Errorf("the plan has more than the limit of %.0f cases (setting max_cases)", limit)
		}
	}
	for _, f := range c.only {
		if !f.matched {
			return nil, f.idle
		}
	}
	if len(cells) == 0 {
		return nil, errors.New("the suite selects no case: all are skipped, excluded, on other stacks or too large for --nodes")
	}
	for _, f := range slices.Concat(c.excludes...) {
		if !f.matched {
			c.note("%v", f.idle)
		}
	}
	return cells, nil
}

func (c *Campaign) block(index int, recipe *recipes.Recipe, hosts int, allowed float64) (*block, error) {
	run := &c.suite.Runs[index]
	b := &block{run: run, index: index, recipe: recipe, params: map[string][]string{}}
	for name, defaults := range recipe.Params {
		values, err := expandRanges(run.Params[name])
		if err != nil {
			return nil, c.suite.At(err, "runs", index, "params", name)
		}
		for _, given := range [][]string{{""}, defaults, values, c.Flags.Params[name]} {
			if len(given) > 0 {
				b.params[name] = given
			}
		}
		if count(b.params) > allowed {
			break
		}
	}
	names := run.Stacks
	for _, own := range c.suite.Stacks {
		if len(run.Stacks) == 0 {
			names = append(names, own.Name)
		}
	}
	switch {
	case len(names) == 0 && len(c.Stacks) == 0:
		names = []string{c.usualStack(run, recipe)}
	case len(names) == 0:
		names = c.Stacks
	}
	for _, name := range names {
		if c.stacks[name].Skip {
			c.note("stack %s is skipped", name)
		} else if len(c.Stacks) == 0 || slices.Contains(c.Stacks, name) {
			b.stacks = append(b.stacks, c.stacks[name])
		}
	}
	return b, c.layOut(b, hosts)
}

// expandRanges leaves alone all but values such as 1..100.
func expandRanges(items []string) (values []string, err error) {
	for _, item := range items {
		more, err := launcher.ParseValues(strings.ReplaceAll(item, ",", `\,`))
		if values = append(values, more...); err != nil {
			return nil, err
		} else if len(values) > launcher.MaxRange {
			return nil, fmt.Errorf("more than the limit of %d values", launcher.MaxRange)
		}
	}
	return values, nil
}

// variantsOf gives a stack without variants one that has no name.
func (c *Campaign) variantsOf(run *suite.Run, s *stack) (variants []suite.Variant) {
	all := s.Variants
	if len(all) == 0 {
		all = c.suite.Variants
	}
	if len(all) == 0 && len(run.Variants) == 0 {
		return []suite.Variant{{}}
	}
	for _, variant := range all {
		if variant.Skip {
			c.note("variant %s is skipped", variant.Name)
		} else if len(run.Variants) == 0 || slices.Contains(run.Variants, variant.Name) {
			variants = append(variants, variant)
		}
	}
	return variants
}

// expand puts stacks and variants innermost, so that what is to be compared runs close together.
func (c *Campaign) expand(b *block, cells []*cell) ([]*cell, error) {
	found := map[*stack]search{}
	for _, s := range b.stacks {
		found[s] = c.search(b, s)
	}
	sharesRecipe := slices.ContainsFunc(c.suite.Runs, func(other suite.Run) bool {
		return other.Name != b.run.Name && !other.Skip && slices.Contains(other.Recipes, b.recipe.Name)
	})
	for shape, placement := range b.shapes() {
		for _, s := range b.stacks {
			for _, variant := range c.variantsOf(b.run, s) {
				params := maps.Clone(b.params)
				maps.Copy(params, found[s].params)
				// These tell cases apart in results, as parameters do.
				for key, label := range map[string]string{
					"variant": variant.Name, "placement": when(len(b.placements) > 1, string(placement)), "run": when(sharesRecipe, b.run.Name),
				} {
					if _, taken := b.recipe.Params[key]; taken && label != "" {
						return nil, fmt.Errorf("%s has a parameter %s, which is also an axis of this run", b.recipe.Name, key)
					} else if label != "" {
						params[key] = []string{label}
					}
				}
				cells = c.keep(cell{b, s, variant, shape, placement, params, found[s].blocked}, cells)
			}
		}
	}
	return cells, nil
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// keep adds a cell or, if filters drop some of its cases, one for each of the others.
func (c *Campaign) keep(whole cell, cells []*cell) []*cell {
	excludes := slices.Concat(c.excludes[0], c.excludes[whole.index+1])
	if len(c.only)+len(excludes) == 0 {
		return append(cells, &whole)
	}
	place := map[string]string{
		"run": whole.run.Name, "recipe": whole.recipe.Name, "stack": whole.stack.Name, "variant": whole.variant.Name,
		"nodes": strconv.Itoa(whole.shape.Nodes), "tasks_per_node": strconv.Itoa(whole.shape.TasksPerNode),
		"ranks": strconv.Itoa(whole.shape.Nodes * whole.shape.TasksPerNode), "placement": string(cmp.Or(whole.placement, recipes.BySlot)),
	}
	var kept []map[string]string
	for choice := range launcher.Combinations(whole.params) {
		values := maps.Clone(place)
		maps.Copy(values, choice)
		if !anyMatches(excludes, values) && (len(c.only) == 0 || anyMatches(c.only, values)) {
			kept = append(kept, choice)
		}
	}
	if float64(len(kept)) == count(whole.params) {
		return append(cells, &whole)
	}
	for _, choice := range kept {
		one := whole
		one.params = make(map[string][]string, len(choice))
		for name, value := range choice {
			one.params[name] = []string{value}
		}
		cells = append(cells, &one)
	}
	return cells
}
