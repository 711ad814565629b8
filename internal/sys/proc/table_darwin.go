package proc

import "golang.org/x/sys/unix"

func allPids() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, 0, len(all))
	for i := range all {
		if pid := int(all[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parentOf counts a zombie as dead.
func parentOf(pid int) (parent int, alive bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, false
	}
	return int(info.Eproc.Ppid), info.Proc.P_stat != zombie
}

// activityOf knows nothing here: the process table calls every living process runnable, and has no times.
func activityOf(int) Activity { return Activity{} }
