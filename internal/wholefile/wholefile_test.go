package wholefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func oldFile(t *testing.T, mode fs.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("old"), mode))
	must(t, os.Chmod(path, mode))
	return path
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	path := oldFile(t, 0o644)
	for _, name := range []string{path, path + ".new"} {
		err := Write(name, Options{Replace: true}, func(w io.Writer) error {
			fmt.Fprint(w, "half")
			return syscall.ENOSPC
		})
		if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s: %v", name, err)
		}
	}
	expect(t, path, "old")
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	path := oldFile(t, 0o644)
	must(t, os.Symlink("nowhere", path+".link"))
	for _, o := range []Options{{}, {Record: true}} {
		for _, name := range []string{path, path + ".link"} {
			if err := WriteBytes(name, o, []byte("new")); !errors.Is(err, fs.ErrExist) {
				t.Errorf("%s with %+v: %v", name, o, err)
			}
		}
	}
	expect(t, path, "old")
}

func TestReplacingFollowsALinkAndKeepsPermissions(t *testing.T) {
	path := oldFile(t, 0o660)
	must(t, os.Symlink("file", path+".link"))
	must(t, WriteBytes(path+".link", Options{Replace: true}, []byte("new")))
	expect(t, path, "new")
	if info, _ := os.Stat(path); info.Mode() != 0o660 {
		t.Errorf("the mode is %v", info.Mode())
	}
	_, err := os.Readlink(path + ".link")
	must(t, err)
}

func TestARecordFollowsNoLinkAndGetsItsOwnMode(t *testing.T) {
	path := oldFile(t, 0o666)
	must(t, os.Symlink("file", path+".link"))
	must(t, WriteBytes(path+".link", Options{Replace: true, Record: true, Mode: 0o600}, []byte("new")))
	expect(t, path, "old")
	if info, _ := os.Lstat(path + ".link"); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestStreamsAreWrittenInPlace(t *testing.T) {
	path := oldFile(t, 0o644)
	redirected, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer redirected.Close()
	must(t, WriteBytes(fmt.Sprint("/dev/fd/", redirected.Fd()), Options{}, []byte(" and new")))
	expect(t, path, "old and new")

	pipe := path + ".pipe"
	must(t, syscall.Mkfifo(pipe, 0o600))
	written := make(chan error)
	go func() { written <- WriteBytes(pipe, Options{Replace: true}, []byte("piped")) }()
	expect(t, pipe, "piped")
	must(t, <-written)
}

func TestCreatingWithoutHardLinks(t *testing.T) {
	noLinks := func(string, string) error { return syscall.EPERM }
	ways := []func(draft, path string) error{noLinks, renameUnlessTaken, reserveAndRename}
	for _, ways := range [][]func(draft, path string) error{ways, ways[2:]} {
		taken, draft := oldFile(t, 0o644), oldFile(t, 0o644)
		if err := firstSupported(ways, draft, taken); !errors.Is(err, fs.ErrExist) {
			t.Errorf("over a file: %v", err)
		}
		must(t, firstSupported(ways, draft, taken+".new"))
		expect(t, taken+".new", "old")
	}
	if err := firstSupported(ways[:1], "draft", "file"); !errors.Is(err, ErrNoHardLinks) {
		t.Errorf("with no way: %v", err)
	}
}
