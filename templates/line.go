package templates

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"benchctl/containers"
	"benchctl/recipes"
)

// FillLaunchLine sets LaunchLine from the stack's template, if it has one and the case uses MPI.
func (c *Case) FillLaunchLine() error {
	line := c.Stack.LaunchLine
	if line == "" || c.Recipe.Launch != recipes.MPI {
		return nil
	}
	args, err := Words(c.Stack.LauncherArgs)
	if err != nil {
		return err
	}
	if args == "" {
		line = strings.ReplaceAll(line, " {{.launcher_args}}", "")
	} else if !strings.Contains(line, ".launcher_args") {
		line += " {{.launcher_args}}"
	}
	shape := recipes.Shape{Nodes: c.Ranks / c.PerHost, TasksPerNode: c.PerHost, GPUs: c.GPUs}
	parts, err := shape.Expand(line, map[string]string{"launcher_args": args, "placement": string(c.Mapping), "bind": string(c.Binding)})
	if err != nil {
		return fmt.Errorf("the launch_line of stack %s: %w", c.StackName, err)
	}
	c.LaunchLine = strings.TrimSpace(strings.Join(parts, " "))
	return CheckShell("the launch_line of stack "+c.StackName, "launch_line "+c.LaunchLine)
}

// LauncherText is what stands before the benchmark's command, less the options that name hosts. It is empty without MPI.
func (c *Case) LauncherText() string {
	ranks := strconv.Itoa(c.Ranks)
	var words []string
	switch {
	case c.LaunchLine != "" || c.Recipe.Launch != recipes.MPI:
		return c.LaunchLine
	case c.Launcher == recipes.Srun:
		words = slices.Concat([]string{"srun", "--ntasks=" + ranks}, c.Srun())
		words[2] = "--mpi=" + words[2]
	case c.Stack.MPI == "":
		words = slices.Concat([]string{c.Mpiruns()[0], "-np", ranks}, c.Stack.LauncherArgs)
	default:
		words = slices.Concat(c.Mpiruns()[:1], c.MpirunOptions()[0].Args)
	}
	// Rendering the script reports a word that cannot be quoted.
	text, _ := Words(words)
	return text
}

// ContainerText is the command that puts the benchmark into its container, less the options that only the node knows.
// It is empty if the scheduler or the launcher does that.
func (c *Case) ContainerText() string {
	var words []string
	switch runtime := c.Container.Runtime; {
	case runtime.IsEngine():
		words = slices.Concat([]string{string(runtime), "run"}, c.Container.Options(), []string{c.Container.Image})
	case runtime == containers.Apptainer:
		words = []string{"apptainer", "exec"}
		if c.GPUs > 0 {
			words = append(words, "--nv")
		}
		words = slices.Concat(words, c.Container.Options(), []string{c.Container.Image})
	case runtime == containers.Pyxis && c.Recipe.Launch != recipes.MPI:
		words = append([]string{"srun"}, c.Container.SrunArgs()...)
	}
	text, _ := Words(words) // As in LauncherText.
	return text
}
