//go:build unix

package proc

import (
	"slices"
	"time"
)

func (c *child) treeLives() bool { return len(members(c.pid)) > 0 }

func (c *child) activity() (sum Activity) {
	for _, pid := range tree(c.pid, nil) {
		one := activityOf(pid)
		sum.Running = sum.Running || one.Running
		sum.Spent += one.Spent + int64(pid) // so that a new process counts as a change
	}
	return sum
}

func (c *child) endTree() {
	pids := tree(c.pid, nil)
	terminate(c.pid, pids)
	for start, pause := time.Now(), time.Millisecond; len(pids) > 0 && time.Since(start) < 4*grace; pause = min(2*pause, grace/10) {
		time.Sleep(pause)
		pids = tree(c.pid, pids)
		if len(pids) > 0 && time.Since(start) > grace {
			kill(c.pid, pids)
		}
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
