package here

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"benchctl/schedulers"
)

// takeTurn keeps two runs in one job from measuring at once. The turn lasts until the file is closed.
// It is a socket with no name in any directory, so it needs no shared store and cannot outlive its holder.
func (j *Job) takeTurn() (*os.File, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	turn := os.NewFile(uintptr(fd), "turn")
	address := &syscall.SockaddrUnix{Name: fmt.Sprintf("@benchctl-%s-%s-%s", j.System, j.ID, j.Hosts[0])}
	// The run's own last script may be just about to end.
	deadline := time.Now().Add(time.Second)
	for {
		err := syscall.Bind(fd, address)
		switch {
		case err == nil:
			return turn, nil
		case !errors.Is(err, syscall.EADDRINUSE):
			turn.Close()
			return nil, err
		case time.Now().After(deadline):
			turn.Close()
			return nil, fmt.Errorf("%w: another run is using the hosts of job %s; `benchctl runs` lists it", schedulers.ErrBusy, j.ID)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
