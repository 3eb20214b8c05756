package lsf

import (
	"context"
	"strings"

	"benchctl/internal/wholefile"
	"benchctl/schedulers"
)

// grantVariable names the file that tells a job in a container whether it is exclusive.
const grantVariable = "BENCHCTL_LSF_GRANT"

// grantFile is empty unless LSF may start the job in a container, where its commands can be missing.
func grantFile(r schedulers.Request, q queue) string {
	inContainer := r.Esub != "" || r.Application != "" || arguments(r.Args).has("-a") || q.hasContainer
	if !inContainer || r.Script == "" {
		return ""
	}
	return r.Script + ".grant"
}

// recordGrant asks what the job became, as an esub may have changed it.
func recordGrant(ctx context.Context, file, id string) {
	reply, _ := run(ctx, "bjobs", "-l", id)
	grant := parseGrant(reply.Stdout) + "\n"
	// Without the file, the job counts as shared.
	_ = wholefile.WriteBytes(file, wholefile.Options{Replace: true, Record: true}, []byte(grant))
}

// parseGrant reads bjobs -l, which wraps its lines in mid-word, and repeats the script before the submission.
func parseGrant(output string) string {
	text := strings.Join(strings.Fields(output), "")
	submission := strings.LastIndex(text, "Submittedfromhost")
	switch {
	case submission < 0:
		return "unknown"
	case strings.Contains(text[submission:], ",ExclusiveExecution"):
		return "exclusive"
	}
	return "shared"
}
