// Package task lists the commands and agents that work in the background, for the user.
package task

import (
	"slices"
	"sync"
)

// Running is the State of a task that has not ended.
const Running = "running"

// mostEnded is how many tasks are remembered once they have ended.
const mostEnded = 16

// Task is one of them. Its functions may be called from any goroutine.
type Task struct {
	ID, Title string
	// State is Running, or says how it ended.
	State func() string
	// Output is the latest that it has to show, with secrets masked.
	Output func() string
	Stop   func()
}

// List holds a session's tasks. The zero value is empty.
type List struct {
	mu    sync.Mutex
	tasks []Task
}

// Add lists a task, and forgets the oldest that has ended if there are many.
func (l *List) Add(t Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ended := func(t Task) bool { return t.State() != Running }
	if oldest := slices.IndexFunc(l.tasks, ended); oldest >= 0 && len(l.tasks) >= mostEnded {
		l.tasks = slices.Delete(l.tasks, oldest, oldest+1)
	}
	l.tasks = append(l.tasks, t)
}

// All gives them, oldest first.
func (l *List) All() []Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tasks)
}
