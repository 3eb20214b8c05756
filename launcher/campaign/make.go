package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"benchctl/internal/secret"
	"benchctl/internal/shell"
	"benchctl/recipes"
	"benchctl/recipes/source"
	"benchctl/results/store"
	"benchctl/templates"
)

// builders is how many fetches and builds a login node is asked to bear at once.
const builders = 4

// HasBuilds reports whether the cases that Fill found need any.
func (c *Campaign) HasBuilds() bool { return len(c.builds) > 0 }

// maker fetches each source once, for all the builds that use it.
type maker struct {
	*Campaign
	store     store.Store
	templates *templates.Set
	fetches   map[source.Source]func() (source.Tree, error)
	tell      func(string)
}

// Build fetches every source, makes the builds that belong on this node, and readies those for jobs.
// A build that fails is recorded, and is no error. Fill must then be called again.
func (c *Campaign) Build(ctx context.Context, in store.Store, tell func(string)) error {
	set, err := templates.New(nil)
	if err != nil {
		return err
	}
	var telling sync.Mutex
	m := maker{c, in, set, map[source.Source]func() (source.Tree, error){}, func(text string) {
		telling.Lock()
		defer telling.Unlock()
		tell(text)
	}}
	for _, b := range c.builds {
		m.fetches[b.making.Get] = sync.OnceValues(func() (source.Tree, error) {
			limited, cancel := b.withLimit(ctx)
			defer cancel()
			return source.Cache{Store: in}.Fetch(limited, b.making.Get)
		})
	}
	for _, stacks := range []bool{true, false} {
		var group errgroup.Group
		group.SetLimit(builders)
		for _, b := range c.builds {
			if stacks == (b.Stack == "") {
				group.Go(func() error {
					if err := m.make(ctx, b); err != nil {
						b.State, b.Reason = store.Failed, err.Error()
					}
					return ctx.Err()
				})
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) withLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(b.making.BuildResources.Time, DefaultBuildTime)
	return context.WithTimeoutCause(ctx, time.Duration(limit), fmt.Errorf("it ran past its limit of %s", limit))
}

func (m *maker) make(ctx context.Context, b *build) error {
	if b.needs != nil && b.needs.State != store.Succeeded && b.needs.State != store.Pending {
		b.State, b.Reason = store.Skipped, b.needs.lack()
		return nil
	}
	software, err := b.software()
	if err != nil {
		return err
	}
	if b.installed() {
		b.State, b.Cached = store.Succeeded, true
		if _, err := os.Stat(b.Dir); err != nil && m.Container(software).Image == "" {
			b.Cached = false
			return err
		}
		return nil
	}
	tree, err := m.fetches[b.making.Get]()
	if err != nil {
		return fmt.Errorf("fetch: %w", err)
	}
	b.Digest, b.warning = tree.Digest, tree.Warning
	b.key = m.keyOf(b, software)
	if m.reuse(b) {
		return nil
	}
	// Each try has a folder of its own, as what is built holds its own path, and two users may try at once.
	b.Dir = filepath.Join(folderOf(m.store, b), store.NewID(time.Now())+"-"+fmt.Sprint(os.Getpid()))
	b.Log = filepath.Join(b.Dir, "build.log")
	data := templates.Build{Dir: b.Dir, Source: tree.Dir, Steps: b.making.Build, Installs: b.Stack == ""}
	if !b.inJob {
		data.Stack = software
	}
	script, err := m.templates.Build(data)
	mode := os.FileMode(0o777)
	if secret.InScript(script) {
		mode = 0o700
	}
	if err = errors.Join(err, os.MkdirAll(b.Dir, 0o777), os.WriteFile(b.script(), []byte(script), mode)); err != nil || b.inJob {
		return err
	}
	m.tell(fmt.Sprintf("Building %s; its log is %s", b.Build, b.Log))
	limited, cancel := b.withLimit(ctx)
	defer cancel()
	if _, err := shell.Output(limited, b.Dir, nil, "exec bash build.sh"); err != nil {
		return err
	}
	b.State = store.Succeeded
	return nil
}

func folderOf(in store.Store, b *build) string {
	name := strings.Map(func(r rune) rune {
		if r < 'A' && (r < '0' || r > '9') || r > 'Z' && r < 'a' || r > 'z' {
			return '-'
		}
		return r
	}, b.Name)
	return filepath.Join(string(in), "builds", name+"-"+cmp.Or(b.key, "KEY"))
}

func (m *maker) reuse(b *build) bool {
	latest, err := os.ReadFile(filepath.Join(folderOf(m.store, b), "latest"))
	dir := filepath.Join(folderOf(m.store, b), strings.TrimSpace(string(latest)))
	if _, missing := os.Stat(filepath.Join(dir, "built")); err != nil || missing != nil || m.Rebuild {
		return false
	}
	b.State, b.Cached, b.Dir, b.Log = store.Succeeded, true, dir, filepath.Join(dir, "build.log")
	return true
}

// keyOf digests all that a build is made from. A stack's folder is in its set-up, so a new build of it renews the benchmarks.
func (m *maker) keyOf(b *build, software recipes.Stack) string {
	// Each user has builds of their own, so that nobody runs a colleague's programs unasked.
	inputs := []any{os.Geteuid(), b.Stack, b.Digest, b.making.Build, b.inJob, runtime.GOARCH, software.Modules, software.Setup, software.Env}
	for _, name := range []string{"CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "FFLAGS", "CPPFLAGS", "LDFLAGS", "LOADEDMODULES"} {
		inputs = append(inputs, os.Getenv(name))
	}
	// An MPI or a compiler that was upgraded, or swapped on PATH, makes another build.
	files := []string{m.Container(software).Image}
	for _, name := range []string{"cc", "mpicc"} {
		path, _ := exec.LookPath(name)
		files = append(files, path)
	}
	if b.needs != nil && b.needs.installed() {
		files = append(files, filepath.Join(b.needs.prefix(), "bin", "mpicc"))
	}
	for _, path := range files {
		if info, err := os.Stat(path); err == nil {
			inputs = append(inputs, info.Size(), info.ModTime().Unix())
		}
		inputs = append(inputs, path)
	}
	text, _ := json.Marshal(inputs)
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
