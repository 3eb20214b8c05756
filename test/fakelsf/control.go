package fakelsf

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
)

func user() string { return cmp.Or(setting("user"), "bench") }

// control applies a change to each job, and prints LSF's words for it. change returns a complaint or nothing.
func control(ids []string, done string, change func(*job) string) (status int) {
	update(func(c *cluster) {
		for _, id := range ids {
			complaint := ""
			switch j := c.job(id); {
			case j == nil || j.forgotten():
				complaint = "No matching job found"
			case j.User != user() && user() != "lsfadmin":
				complaint = "User permission denied"
			case j.ended():
				complaint = "Job has already finished"
			default:
				complaint = change(j)
			}
			if complaint != "" {
				status = fail("Job <%s>: %s", id, complaint)
				continue
			}
			fmt.Printf("Job <%s> is being %s\n", id, done)
		}
	})
	return status
}

func bkill(ids []string) int {
	return control(ids, "terminated", func(j *job) string {
		if j.started() {
			must(os.WriteFile(j.file("kill"), nil, 0o666))
		} else {
			j.Stat, j.Term = "EXIT", termOwner
		}
		return ""
	})
}

func bstop(ids []string) int {
	return control(ids, "stopped", func(j *job) string {
		if !j.started() {
			j.Stat = "PSUSP"
			return ""
		}
		j.Stat = "USUSP"
		must(os.WriteFile(j.file("stopped"), nil, 0o666))
		// The second round catches the children that were born during the first.
		j.signal(syscall.SIGSTOP)
		j.signal(syscall.SIGSTOP)
		return ""
	})
}

func bresume(ids []string) int {
	return control(ids, "resumed", func(j *job) string {
		switch j.Stat {
		case "PSUSP":
			j.Stat = "PEND"
		case "USUSP":
			j.Stat = "RUN"
			must(os.Remove(j.file("stopped")))
			j.signal(syscall.SIGCONT)
		default:
			return "Job is not in a suspended state"
		}
		return ""
	})
}

func bmod(args []string) int {
	options, ids := mustFlags(args, "", "J")
	return control(ids, "changed", func(j *job) string {
		j.Name = options.last("J")
		return ""
	})
}
