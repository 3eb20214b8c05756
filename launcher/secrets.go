package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"benchctl/internal/secret"
	"benchctl/results/store"
	"benchctl/templates"
)

// privateDirs are closed to other users in a run with secrets. Its plan and its result, which hide them, stay open.
var privateDirs = []string{store.SecretsDir, "jobs", "attempts", "events", "images"}

// hideSecrets adds a new run's secrets to those that are known, and takes them out of its scripts and parameters.
// What the launcher itself needs, such as the scheduler's arguments, is hidden only in run.json.
func (r *Run) hideSecrets(known *secret.Set) error {
	for _, f := range r.files {
		if f.isCase() {
			known.LearnScript(f.text)
		}
	}
	known.LearnRecord(r)
	r.secrets, r.Private = known, !known.Empty()
	if !r.Private {
		return nil
	}
	for i, f := range r.files {
		if !f.isCase() {
			continue
		}
		text, err := templates.Conceal(f.text, r.secrets)
		if err != nil {
			return err
		}
		r.files[i].text = templates.Sourcing(text, templates.InRun(store.SecretsScript))
	}
	// Baselines and reruns must see the parameters that results show.
	for i, hidden := range secret.HideIn(r.secrets, r.Cases) {
		r.Cases[i].takeParams(hidden)
	}
	return nil
}

func (f file) isCase() bool { return strings.HasPrefix(f.name, "cases/") }

func (c *Case) takeParams(from *Case) {
	c.Params = from.Params
	if c.Sweep != nil {
		for i := range c.Sweep.Cases {
			c.Sweep.Cases[i].Params = from.Sweep.Cases[i].Params
		}
	}
}

// public is the run as anyone may read it.
func (r *Run) public() *Run {
	if !r.Private {
		return r
	}
	return secret.HideIn(r.secrets, r)
}

func (r *Run) dirMode(name string) fs.FileMode {
	if r.Private && slices.Contains(privateDirs, name) {
		return 0o700
	}
	return 0o777
}

// dirs are those that a run begins with.
func (r *Run) dirs() []string {
	if r.Private {
		return append(slices.Clone(subdirectories), store.SecretsDir, "images")
	}
	return subdirectories
}

func (r *Run) scriptMode() fs.FileMode {
	if r.Private {
		return 0o700
	}
	return 0o777
}

func (r *Run) saveSecrets() error {
	if !r.Private {
		return nil
	}
	script, err := templates.Secrets(r.secrets)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.Dir.Path(store.SecretsScript), []byte(script), 0o600); err != nil {
		return err
	}
	return store.CreatePrivateJSON(r.Dir.Path(store.SecretsPlan), r)
}

// withSecrets gives the plan as it was before its secrets were hidden. An exported run has only the hidden one.
func (r *Run) withSecrets() (*Run, error) {
	if !r.Private {
		return r, nil
	}
	whole := &Run{Dir: r.Dir, secrets: r.secrets}
	err := store.ReadJSON(r.Dir.Path(store.SecretsPlan), whole)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.lacksSecrets = true
		return r, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, privateError{r.ID}
	}
	return whole, err
}

// privateError is the fs.ErrPermission of a second user, who could not tell how far the run has come.
type privateError struct{ run string }

func (privateError) Unwrap() error { return fs.ErrPermission }

func (e privateError) Error() string {
	return fmt.Sprintf("run %s has secrets, so only its owner can follow it or read its logs; "+
		"`benchctl results` shows it once the owner has collected it", e.run)
}

// createEvent makes an event appear whole, or fails with fs.ErrExist.
func (r *Run) createEvent(path string, value any) error {
	if r.Private {
		return store.CreatePrivateJSON(path, value)
	}
	return store.CreateJSON(path, value)
}
