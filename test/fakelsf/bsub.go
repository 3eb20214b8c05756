package fakelsf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

var bsubOptions = arities("x H N B rn", "J q G P g n R m W o oo e eo M gpu a app env u U sla sp cwd")

func bsub(args []string) int {
	options, script, err := readJob(args)
	var j *job
	if err == nil {
		j, err = newJob(options)
	}
	if on("noise") {
		fmt.Println("Defaulting to LSF user group 'group1'\nProject <4711> has 12 hours left")
		fail("site: 4 GB default applied")
	}
	if err != nil {
		return fail("%v. Job not submitted.", err)
	}
	for !enqueue(j, script, args) {
		if os.Getenv("LSB_NTRIES") != "" {
			return fail("User <bench>: Pending job threshold reached. Job not submitted.")
		}
		fail("User <bench>: Pending job threshold reached. Retrying in 60 seconds...")
		time.Sleep(time.Second)
	}
	if j.ID-firstID < number("lost-reply", 0) {
		return fail("Failed in an LSF library call: Failed in sending/receiving a message: Connection reset by peer. Job not submitted.")
	}
	reply := fmt.Sprintf("Job <%d> is submitted to queue <%s>.", j.ID, j.Queue)
	if !options.has("q") {
		reply = strings.Replace(reply, "to queue", "to default queue", 1)
	}
	switch {
	case os.Getenv("BSUB_QUIET") != "":
	case os.Getenv("BSUB_STDERR") != "":
		fail("%s", reply)
	default:
		fmt.Println(reply)
	}
	return 0
}

// readJob reads directives only from a script on standard input, and lets the command line win.
func readJob(args []string) (flags, string, error) {
	options, command, err := parseFlags(args, bsubOptions)
	if err != nil || len(command) > 0 {
		return options, strings.Join(command, " ") + "\n", err
	}
	script, err := io.ReadAll(os.Stdin)
	if err != nil || len(script) == 0 {
		return nil, "", errors.New("No command is specified")
	}
	var words []string
	word := regexp.MustCompile(`"([^"]*)"\S*|'([^']*)'\S*|#.*|(\S+)`)
	for _, line := range regexp.MustCompile(`(?m)^[ \t]*#[ \t]*BSUB[ \t]*(-.*)`).FindAllStringSubmatch(string(script), -1) {
		for _, w := range word.FindAllStringSubmatch(line[1], -1) {
			if w[0][0] != '#' {
				words = append(words, strings.Join(strings.Fields(w[1]+w[2]+w[3]), " "))
			}
		}
	}
	// A stray word silently drops every later directive.
	directives, _, err := parseFlags(words, bsubOptions)
	if err == nil {
		maps.Copy(directives, options)
	}
	return directives, string(script), err
}

func newJob(options flags) (*job, error) {
	dir, err := os.Getwd()
	must(err)
	j := &job{
		Name: options.last("J"), Queue: cmp.Or(options.last("q"), "normal"), Dir: dir, Output: options.last("o", "oo"),
		Slots: atoi(cmp.Or(options.last("n"), "1")), Exclusive: options.has("x"), Stat: "PEND", Time: time.Now(),
	}
	if on("esub-shares") {
		j.Exclusive = false
	}
	if options.has("H") {
		j.Stat = "PSUSP"
	}
	if options.has("app") {
		j.Image = os.Getenv("LSB_CONTAINER_IMAGE")
	}
	if _, image, ok := strings.Cut(options.last("a"), "("); ok && !on("no-esub") {
		j.Image = strings.TrimSuffix(image, ")")
	}
	resources := strings.Join(options["R"], " ")
	if span := regexp.MustCompile(`span\[(ptile|hosts)=(\d+)\]`).FindStringSubmatch(resources); span != nil {
		if j.PerHost = atoi(span[2]); span[1] == "hosts" {
			j.PerHost = j.Slots
		}
	}
	limit := regexp.MustCompile(`^(?:(\d+):)?(\d+)$`).FindStringSubmatch(cmp.Or(options.last("W"), "0"))
	if limit == nil {
		return nil, fmt.Errorf("%s: Bad RUNLIMIT specification", options.last("W"))
	}
	j.Minutes = atoi(limit[1])*60 + atoi(limit[2])
	q, known := findQueue(j.Queue)
	switch {
	case !known:
		return nil, fmt.Errorf("%s: No such queue", j.Queue)
	case j.Exclusive && !q.exclusive:
		return nil, fmt.Errorf("%s: Queue does not accept EXCLUSIVE jobs", j.Queue)
	case q.minutes > 0 && j.Minutes > q.minutes:
		return nil, errors.New("RUNLIMIT: Cannot exceed queue's hard limit(s)")
	case j.Slots < 1:
		return nil, errors.New("The number of processors must be a positive integer")
	case j.Slots > len(expand(q.group))*number("slots", 4):
		return nil, errors.New("Too many processors requested")
	case strings.Count(resources, "span[") > min(j.PerHost, 1):
		return nil, errors.New("Bad resource requirement syntax")
	case strings.ContainsAny(j.Name, "[]"):
		return nil, errors.New("Bad job name")
	case !on("openlava"):
	case options.has("gpu"):
		return nil, errors.New("Failed in an LSF library call: Failed in sending/receiving a message: Connection reset by peer")
	case options.has("M") && atoi(options.last("M")) == 0:
		return nil, fmt.Errorf("%s: MEMLIMT value should be a positive integer", options.last("M"))
	case options.has("oo"):
		j.Output = "o"
	}
	j.Candidates, err = candidates(q, options.last("m"))
	return j, err
}

func candidates(q queue, list string) ([]string, error) {
	all := expand(q.group)
	var named []string
	for _, name := range strings.Fields(list) {
		name, _, _ = strings.Cut(strings.TrimSuffix(name, "!"), "+")
		hosts := expand(name)
		if hosts == nil {
			return nil, fmt.Errorf("%s: Bad host name, host group name or cluster name", name)
		}
		if !slices.Contains(all, hosts[0]) {
			return nil, fmt.Errorf("%s: Host or host group is not used by the queue", name)
		}
		named = append(named, hosts...)
	}
	return slices.DeleteFunc(all, func(name string) bool { return named != nil && !slices.Contains(named, name) }), nil
}

func enqueue(j *job, script string, args []string) (taken bool) {
	update(func(c *cluster) {
		pending := 0
		for _, other := range c.Jobs {
			if other.Stat == "PEND" {
				pending++
			}
		}
		if limit, set := lookup("pending-limit"); set && pending >= atoi(limit) {
			return
		}
		j.ID, taken = firstID+len(c.Jobs), true
		c.Jobs = append(c.Jobs, j)
		must(os.MkdirAll(j.file(""), 0o777))
		for name, text := range map[string]string{
			"script": script, "args": strings.Join(args, "\n") + "\n",
			"env": strings.Join(os.Environ(), "\n") + "\n", "environ": strings.Join(os.Environ(), "\x00"),
		} {
			must(os.WriteFile(j.file(name), []byte(text), 0o666))
		}
	})
	return taken
}
