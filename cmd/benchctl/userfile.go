package main

import (
	"errors"
	"fmt"
	"io/fs"

	"benchctl/internal/wholefile"
)

// writeUserFile writes a file that the command line named. force is the command's --force.
func writeUserFile(path string, force bool, data []byte) error {
	return adviseForce(path, wholefile.WriteBytes(path, wholefile.Options{Replace: force}, data))
}

// adviseForce says what to do about a file that is in the way, and returns any other error as it is.
func adviseForce(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file or add --force", path)
	}
	return err
}
