//go:build !linux

package wholefile

import "errors"

func renameUnlessTaken(_, _ string) error { return errors.ErrUnsupported }
