package proc

import (
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is the exit code of a tree that was stopped: what a Unix shell reports after SIGKILL.
const killedCode = 137

// newJob makes a job object whose processes end when its one handle closes, as it does however lathe ends.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		closeHandles(job)
		return 0, err
	}
	return job, nil
}

// watcher has no work here: the job objects do it.
type watcher struct{}

func startWatcher() (*watcher, error) { return &watcher{}, nil }
func (*watcher) watch([]int)          {}
func (*watcher) close()               {}

func (c *child) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	closeHandles(c.job)
	c.job = 0
}

func (c *child) treeLives() (lives bool) {
	c.eachMember(func(windows.Handle, uint32) { lives = true })
	return lives
}

// activity cannot tell what wants the processor now.
func (c *child) activity() (sum Activity) {
	c.eachMember(func(process windows.Handle, pid uint32) {
		var created, exited, kernel, user windows.Filetime
		_ = windows.GetProcessTimes(process, &created, &exited, &kernel, &user)
		sum.Spent += int64(kernel.LowDateTime) + int64(user.LowDateTime) + int64(pid) // so that a new process counts as a change
	})
	return sum
}

func (c *child) endTree() {
	c.mu.Lock()
	_ = windows.TerminateJobObject(c.job, killedCode) // this fails only once the job is released
	c.mu.Unlock()
	for start := time.Now(); c.treeLives() && time.Since(start) < 4*grace; {
		time.Sleep(time.Millisecond)
	}
}

// eachMember visits the living processes of the job, but for the host of their console, which outlives them by a moment.
func (c *child) eachMember(visit func(process windows.Handle, pid uint32)) {
	for _, pid := range c.pids() {
		process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
		if err != nil {
			continue
		}
		if state, _ := windows.WaitForSingleObject(process, 0); state != windows.WAIT_OBJECT_0 && !hostsConsole(process) {
			visit(process, uint32(pid))
		}
		closeHandles(process)
	}
}

func (c *child) pids() []uintptr {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job == 0 { // which would stand for lathe's own job
		return nil
	}
	// JOBOBJECT_BASIC_PROCESS_ID_LIST. Of a larger job, the call lists as many as fit.
	list := new(struct {
		assigned, listed uint32
		pids             [1024]uintptr
	})
	_ = windows.QueryInformationJobObject(c.job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	return list.pids[:list.listed]
}

func hostsConsole(process windows.Handle) bool {
	var image [windows.MAX_PATH]uint16
	size := uint32(len(image))
	_ = windows.QueryFullProcessImageName(process, 0, &image[0], &size) // a longer path is another program's
	return strings.EqualFold(filepath.Base(windows.UTF16ToString(image[:])), "conhost.exe")
}
