package secret

import (
	"bytes"
	"io"
)

// mask overwrites spans, and keeps the text's length and its lines.
func mask(text []byte, spans []span) {
	for _, found := range spans {
		for i := found.start; i < found.end; i++ {
			if text[i] != '\n' {
				text[i] = maskByte
			}
		}
	}
}

// A Masker passes on a line that has not ended once it has longestLine bytes, all but its last longestSecret.
const (
	longestLine   = 1 << 20
	longestSecret = 64 << 10
)

// Masker overwrites the secrets in a stream. Every other byte keeps its place, so sizes and offsets stay true.
type Masker struct {
	set *Set
	out io.Writer
	// held is the line that has not ended, and may end in the start of a secret.
	held []byte
}

// Masker writes to out. It must be flushed.
func (s *Set) Masker(out io.Writer) *Masker { return &Masker{set: s, out: out} }

func (m *Masker) Write(data []byte) (int, error) {
	m.held = append(m.held, data...)
	if lastBreak := bytes.LastIndexByte(data, '\n'); lastBreak >= 0 {
		whole := len(m.held) - len(data) + lastBreak + 1
		return len(data), m.pass(whole, whole)
	}
	if len(m.held) >= longestLine {
		return len(data), m.pass(len(m.held), len(m.held)-longestSecret)
	}
	return len(data), nil
}

// Held counts the bytes that wait for the end of their line.
func (m *Masker) Held() int { return len(m.held) }

// Flush writes the last line, although it has not ended.
func (m *Masker) Flush() error { return m.pass(len(m.held), len(m.held)) }

// pass searches the first bytes that are held, and writes some of them.
func (m *Masker) pass(searched, written int) error {
	mask(m.held, m.set.find(string(m.held[:searched])))
	_, err := m.out.Write(m.held[:written])
	m.held = append(m.held[:0], m.held[written:]...)
	return err
}
