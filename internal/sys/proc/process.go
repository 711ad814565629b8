package proc

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// grace is how long a tree has between the request to end and being killed.
const grace = 500 * time.Millisecond

// Process is a started child and the tree below it.
type Process struct {
	Pid int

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
func (p *Process) Activity() (sum Activity) {
	for _, pid := range tree(p.Pid, nil) {
		one := activityOf(pid)
		sum.Running = sum.Running || one.Running
		sum.Spent += one.Spent + int64(pid) // so that a new process counts as a change
	}
	return sum
}

// Stop asks the tree to end and kills what has not done so in half a second. It
// returns when the tree has gone, or has proved to be beyond lathe's reach.
func (p *Process) Stop() {
	p.stop.Do(func() {
		defer close(p.stopped)
		select {
		case <-p.gone:
			return // the id may be someone else's by now
		default:
		}
		pids := tree(p.Pid, nil)
		terminate(p.Pid, pids)
		for start, pause := time.Now(), time.Millisecond; len(pids) > 0 && time.Since(start) < 4*grace; pause = min(2*pause, grace/10) {
			time.Sleep(pause)
			if pids = tree(p.Pid, pids); len(pids) > 0 && time.Since(start) > grace {
				kill(p.Pid, pids)
			}
		}
	})
	select {
	case <-p.gone:
	case <-time.After(2 * grace):
	}
}

// members lists the living processes of a session.
func members(session int) []int {
	return slices.DeleteFunc(allPids(), func(pid int) bool {
		if sessionOf(pid) != session {
			return true
		}
		_, alive := parentOf(pid)
		return !alive
	})
}

// tree lists the living processes that are in a session, are among known, or
// descend from either. Known ones matter because a child that left the session
// cannot be traced once its parent has died.
func tree(session int, known []int) []int {
	var found []int
	children := map[int][]int{}
	for _, pid := range allPids() {
		switch parent, alive := parentOf(pid); {
		case !alive:
		case sessionOf(pid) == session || slices.Contains(known, pid):
			found = append(found, pid)
		default:
			children[parent] = append(children[parent], pid)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
