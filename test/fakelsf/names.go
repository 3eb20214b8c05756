package fakelsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const machineFormat = "node%d"

func numbered(format string) []string {
	names := make([]string, number("hosts", 4))
	for i := range names {
		names[i] = fmt.Sprintf(format, i+1)
	}
	return names
}

// hostNames lists the hosts as LSF names them.
func hostNames() []string { return numbered(cmp.Or(setting("alias"), machineFormat)) }

// lsfName takes either name of a host, and leaves any other word as it is.
func lsfName(name string) string { return translate(name, machineFormat, setting("alias")) }

// machineName is what hostname prints on a host.
func machineName(name string) string { return translate(name, setting("alias"), machineFormat) }

func translate(name, from, to string) string {
	if from == "" || to == "" {
		return name
	}
	index := slices.Index(numbered(from), name)
	if index < 0 {
		return name
	}
	return fmt.Sprintf(to, index+1)
}

// listed reports whether a switch lists a host, by either name.
func listed(name, host string) bool {
	hosts := strings.Fields(setting(name))
	return slices.Contains(hosts, lsfName(host)) || slices.Contains(hosts, machineName(host))
}

func isDown(host string) bool { return listed("down", host) }
