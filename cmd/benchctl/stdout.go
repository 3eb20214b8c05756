package main

import (
	"io"
	"sync"
)

// checkedWriter remembers the first write that failed. Tables are printed without
// checking each line, and run asks once, at the end, whether all output arrived.
type checkedWriter struct {
	to  io.Writer
	mu  sync.Mutex
	err error
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		// Output with a hole in it is worse than output that is cut short.
		return 0, w.err
	}
	var n int
	n, w.err = w.to.Write(data)
	return n, w.err
}

func (w *checkedWriter) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
