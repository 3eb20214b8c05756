// Package recent remembers a scheduler's answers for a minute, so that
// slowly changing facts cost neither a query per job nor one per poll.
package recent

import (
	"cmp"
	"maps"
	"sync"
	"time"
)

// Answers is ready to use, and safe for concurrent use.
type Answers[T any] struct {
	// Lifetime replaces the minute, for facts that change more rarely still.
	Lifetime time.Duration

	mu      sync.Mutex
	answers map[string]answer[T]
}

type answer[T any] struct {
	value T
	err   error
	at    time.Time
}

// Get returns the recent answer to a question, or asks it.
func (a *Answers[T]) Get(question string, ask func() (T, error)) (T, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	lifetime := cmp.Or(a.Lifetime, time.Minute)
	if known, ok := a.answers[question]; ok && time.Since(known.at) < lifetime {
		return known.value, known.err
	}
	if a.answers == nil {
		a.answers = map[string]answer[T]{}
	}
	value, err := ask()
	a.answers[question] = answer[T]{value, err, time.Now()}
	return value, err
}

// Forget makes the next Get ask again.
func (a *Answers[T]) Forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answers = nil
}

// ForgetBefore drops the answers that were given before a time, and reports whether there were any.
func (a *Answers[T]) ForgetBefore(t time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	had := len(a.answers)
	maps.DeleteFunc(a.answers, func(_ string, known answer[T]) bool { return known.at.Before(t) })
	return len(a.answers) < had
}
