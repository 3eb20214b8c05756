package wholefile

import "golang.org/x/sys/unix"

func renameUnlessTaken(draft, path string) error {
	return unix.Renameat2(unix.AT_FDCWD, draft, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
}
