package fakelsf

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

func thisHost() string {
	machine, _ := os.Hostname()
	return cmp.Or(os.Getenv("FAKELSF_HOST"), machine)
}

func hostname(args []string) int {
	name := thisHost()
	if slices.Contains(args, "-s") {
		name, _, _ = strings.Cut(name, ".")
	}
	fmt.Println(name)
	return 0
}

func onHost(env []string, name string) []string {
	name = machineName(name)
	return append(slices.Clone(env), "FAKELSF_HOST="+name, "HOSTNAME="+name)
}

// allocated lists the job's hosts, once for each slot.
func allocated() []string {
	var slots []string
	for pair := range slices.Chunk(strings.Fields(os.Getenv("LSB_MCPU_HOSTS")), 2) {
		slots = append(slots, slices.Repeat(pair[:1], atoi(pair[len(pair)-1]))...)
	}
	return slots
}

func blaunch(args []string) int {
	options, command := mustFlags(args, "n", "z")
	hosts := strings.Fields(options.last("z"))
	switch {
	case len(command) == 0 || allocated() == nil:
		return fail("blaunch: [-h] [-V] [-n] [-z hosts...]")
	case options.has("z"):
	case len(command) > 1 && expand(command[0]) != nil:
		hosts, command = command[:1], command[1:]
	default:
		hosts = allocated()
	}
	if on("openlava") {
		hosts = hosts[:1]
		for i, word := range command {
			command[i] = strings.TrimSuffix(strings.TrimLeft(word, ` "`), `"`)
		}
	} else {
		command = []string{"/bin/sh", "-c", strings.Join(command, " ")}
	}
	var input []byte
	if !options.has("n") {
		input, _ = io.ReadAll(os.Stdin)
	}
	var tasks []task
	for _, host := range hosts {
		if isDown(host) || !slices.Contains(allocated(), lsfName(host)) {
			return fail("blaunch: Failed to start a task on host <%s>", host)
		}
		t := newTask(host, command)
		t.Input, t.Remote = input, true
		tasks = append(tasks, t)
	}
	if status := runAll(tasks, false); !on("openlava") {
		return status
	}
	return 0
}
