package launcher

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"benchctl/internal/wholefile"
	"benchctl/results/store"
)

const stagedPrefix = "benchctl-"

// staging is a copy of benchctl in the store, for sweeps and built-in kernels.
// Nodes may not see the original, and it may be replaced while jobs wait.
// Each user has copies of their own, which nobody else may write to, since their jobs run them.
type staging struct {
	in  store.Store
	dir string
	// sources maps each name in dir, benchctl-MACHINE, to its original.
	sources map[string]string
}

// planStaging takes the program, and any builds for other architectures that lie beside it.
func planStaging(in store.Store, program string) (staging, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return staging{}, err
	}
	s := staging{in: in, sources: map[string]string{}}
	for _, machine := range []string{"x86_64", "aarch64", "ppc64le"} {
		name := stagedPrefix + machine
		s.sources[name] = filepath.Join(filepath.Dir(program), name)
	}
	s.sources[stagedPrefix+unix.ByteSliceToString(system.Machine[:])] = program
	var version uint64
	for name, source := range s.sources {
		info, err := os.Stat(source)
		if err != nil && source == program {
			return s, err
		} else if err != nil {
			delete(s.sources, name)
			continue
		}
		version += uint64(info.ModTime().UnixNano() + info.Size())
	}
	// A name that another user has taken is passed over.
	for ; s.dir == "" || in.OtherOwner(s.dir) != ""; version++ {
		s.dir = filepath.Join(string(in), "bin", fmt.Sprintf("%x-%d", version, os.Geteuid()))
	}
	return s, nil
}

func (s staging) copy() error {
	if len(s.sources) == 0 {
		return nil
	}
	err := os.MkdirAll(s.dir, 0o755)
	if errors.Is(err, fs.ErrPermission) {
		return s.in.Refused(filepath.Dir(s.dir))
	}
	if err != nil {
		return err
	}
	if !s.in.Owns(s.dir) {
		return fmt.Errorf("another user has just made %s; submit again", s.dir)
	}
	// prune spares what has changed lately, and may not have seen this run yet.
	_ = os.Chtimes(s.dir, time.Time{}, time.Now())
	for name, source := range s.sources {
		if err := copyProgram(source, filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func copyProgram(from, to string) error {
	if _, err := os.Stat(to); err == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return wholefile.Write(to, wholefile.Options{Record: true, Replace: true, Mode: 0o755}, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}
