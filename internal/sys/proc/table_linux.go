package proc

import (
	"bytes"
	"os"
	"strconv"
)

func allPids() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer closeAll(dir)
	names, _ := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parentOf counts a zombie as dead: in a container, nobody may ever reap it.
func parentOf(pid int) (parent int, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// "pid (name) state parent …", where the name can hold anything.
	fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), 4)
	if len(fields) < 4 {
		return 0, false
	}
	parent, _ = strconv.Atoi(string(fields[2]))
	return parent, !bytes.ContainsAny(fields[1], "ZX")
}

// activityOf looks at every thread, since a program's first may sleep while the others work.
func activityOf(pid int) (sum Activity) {
	const state, userTime, systemTime = 0, 11, 12 // the fields after the name
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(tasks)
	for _, thread := range threads {
		stat, _ := os.ReadFile(tasks + thread.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= systemTime {
			continue
		}
		sum.Running = sum.Running || bytes.ContainsAny(fields[state], "RD")
		for _, field := range fields[userTime : systemTime+1] {
			ticks, _ := strconv.ParseInt(string(field), 10, 64)
			sum.Spent += ticks
		}
	}
	return sum
}
