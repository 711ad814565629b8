package proc

import (
	"fmt"
	"sync"
	"time"
)

// grace is how long a tree has between the request to end and being killed.
const grace = 500 * time.Millisecond

// drainTime is how long a stream that is not a file is still copied after the child has exited.
const drainTime = 250 * time.Millisecond

// Process is a started child and the tree below it.
type Process struct {
	Pid   int
	child *child

	// status and orphans are set before exited closes.
	status  Status
	orphans bool

	exited, gone, stopped chan struct{}
	stop                  sync.Once
}

// Status is how a child ended.
type Status struct {
	// Code is the exit code, or 128 plus the number of the signal.
	Code int
	// Signal names the signal that ended it, if one did.
	Signal string
}

func (s Status) String() string {
	if s.Signal != "" {
		return fmt.Sprintf("exit code %d (%s)", s.Code, s.Signal)
	}
	return fmt.Sprintf("exit code %d", s.Code)
}

// Exited is closed when the child itself has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Gone is closed when the whole tree has ended.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Wait waits for the child itself.
func (p *Process) Wait() Status {
	<-p.exited
	return p.status
}

// LeftOrphans waits for the child, and reports whether any of its tree outlived it.
func (p *Process) LeftOrphans() bool {
	<-p.exited
	return p.orphans
}

// Activity is a reading of how much a tree is doing.
type Activity struct {
	// Running says that a process wants the processor or the disk now.
	Running bool
	// Spent changes whenever the tree has used the processor.
	Spent int64
}

// Activity takes a reading.
func (p *Process) Activity() Activity { return p.child.activity() }

// Stop asks the tree to end and kills what has not done so in half a second. Windows has no way to ask.
// It returns when the tree has gone, or has proved to be beyond lathe's reach.
func (p *Process) Stop() {
	p.stop.Do(func() {
		defer close(p.stopped)
		select {
		case <-p.gone:
			return // the id may be someone else's by now
		default:
		}
		p.child.endTree()
	})
	select {
	case <-p.gone:
	case <-time.After(2 * grace):
	}
}
