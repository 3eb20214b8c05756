package fakelsf

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// amount reads a switch such as "4 node3=8" for one host.
func amount(name, host string, fallback int) int {
	for _, word := range strings.Fields(setting(name)) {
		key, value, keyed := strings.Cut(word, "=")
		if !keyed {
			fallback = atoi(word)
		} else if lsfName(key) == lsfName(host) {
			return atoi(value)
		}
	}
	return fallback
}

func slotsOn(host string) int { return amount("slots", host, 4) }

func coresOn(host string) int { return amount("cores", host, slotsOn(host)) }

func speedOf(host string) int { return amount("speed", host, 1) }

func memoryOn(host string) int { return amount("memory", host, 1<<20) }

func lshosts(args []string) int {
	valued := "o"
	if on("openlava") {
		valued = ""
	}
	options, _ := mustFlags(args, "w", valued)
	if options.has("o") {
		return printTable(options.last("o"), func(host string) map[string]any {
			return map[string]any{"host_name": host, "nprocs": 1, "ncores": coresOn(host)}
		})
	}
	fmt.Println("HOST_NAME                       type       model  cpuf ncpus maxmem maxswp server RESOURCES")
	for _, host := range hostNames() {
		cpus := coresOn(host) * number("threads", 1)
		fmt.Printf("%-25s %10s %11s %5.1f %5d %5dM      -    Yes ()\n",
			host, "linux", "IntelI5", float64(speedOf(host)), cpus, memoryOn(host))
	}
	return 0
}

// printTable answers the -o of bhosts and lshosts.
func printTable(format string, valuesOf func(host string) map[string]any) int {
	fmt.Println(strings.ToUpper(format))
	for _, host := range hostNames() {
		var row []any
		for _, field := range strings.Fields(strings.ToLower(format)) {
			value, known := valuesOf(host)[field]
			if !known {
				return fail("<%s> is not a valid field name", field)
			}
			row = append(row, value)
		}
		fmt.Println(row...)
	}
	return 0
}

// reservation gives the name and the hosts of the one advance reservation.
func reservation() (name string, hosts []string) {
	name, list, _ := strings.Cut(setting("reservation"), " ")
	for _, host := range strings.Fields(list) {
		hosts = append(hosts, lsfName(host))
	}
	return name, hosts
}

func isReserved(host string) bool {
	_, hosts := reservation()
	return slices.Contains(hosts, host)
}

func brsvs(args []string) int {
	mustFlags(args, "w")
	name, hosts := reservation()
	if name == "" {
		return fail("No reservation found")
	}
	const moment = "1/2/15/4"
	window := time.Now().Add(-time.Hour).Format(moment) + "-" + time.Now().Add(time.Hour).Format(moment)
	total := 0
	for _, host := range hosts {
		total += slotsOn(host)
	}
	fmt.Println("RSVID        TYPE      USER       NCPUS          RSV_HOSTS     TIME_WINDOW")
	fmt.Printf("%-12s user     bench       0 / %d    %s:0 / %d    %s\n",
		name, total, hosts[0], slotsOn(hosts[0]), window)
	for _, host := range hosts[1:] {
		fmt.Printf("%45s%s:0 / %d\n", "", host, slotsOn(host))
	}
	return 0
}
