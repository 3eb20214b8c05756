package wholefile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// target is where a write really goes.
type target struct {
	path string
	// old is the user's file that is to be replaced, if there is one.
	old fs.FileInfo
	// isStream marks what cannot be renamed over: a pipe, a device, or a descriptor such as /dev/stdout.
	isStream bool
}

func locate(path string, o Options) (target, error) {
	if o.Record {
		return target{path: path}, nil
	}
	final, err := followLinks(path)
	if err != nil {
		return target{}, err
	}
	if _, ok := descriptor(final); ok {
		return target{path: final, isStream: true}, nil
	}
	info, err := os.Stat(path)
	isLink := final != path
	switch {
	case errors.Is(err, fs.ErrNotExist) && isLink && !o.Replace:
		return target{}, syscall.EEXIST
	case errors.Is(err, fs.ErrNotExist):
		return target{path: final}, nil
	case err != nil:
		return target{}, err
	case info.IsDir():
		return target{}, syscall.EISDIR
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0:
		return target{path: path, isStream: true}, nil
	case !o.Replace:
		return target{}, syscall.EEXIST
	case !info.Mode().IsRegular():
		return target{path: path, isStream: true}, nil
	}
	// A rename would succeed even on a file that its owner has protected from writing.
	return target{path: final, old: info}, unix.Access(final, unix.W_OK)
}

// followLinks returns the name at the end of a chain of symbolic links, which need not exist.
func followLinks(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		if _, ok := descriptor(path); ok {
			return path, nil
		}
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // What is not a link ends the chain.
		}
		if !filepath.IsAbs(next) {
			// filepath.Join would resolve ".." wrongly where the directory is a link too.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return "", syscall.ELOOP
}

// descriptor returns the number in a name such as /dev/fd/1, to which /dev/stdout links.
func descriptor(path string) (int, bool) {
	dir, name := filepath.Split(path)
	number, err := strconv.Atoi(name)
	return number, err == nil && (dir == "/dev/fd/" || dir == "/proc/self/fd/")
}

func (t target) stream(fill func(io.Writer) error) error {
	file, err := t.openStream()
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Close())
}

func (t target) openStream() (*os.File, error) {
	number, ok := descriptor(t.path)
	if !ok {
		return os.OpenFile(t.path, os.O_WRONLY, 0)
	}
	// Opening it by name would write over the start of a file that the shell has redirected it to.
	duplicate, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), t.path), nil
}
