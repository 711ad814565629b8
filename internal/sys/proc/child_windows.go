package proc

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// child is created inside a job object of its own. The os/exec package can give
// a process neither that nor a pseudo console, so this calls CreateProcess itself.
type child struct {
	invocation
	command Command
	streams streams
	pid     int
	process windows.Handle

	mu  sync.Mutex
	job windows.Handle // zero once released
}

func newChild(c Command, env []string) (*child, error) {
	call, err := invoke(c.Argv, c.Dir, env)
	return &child{invocation: call, command: c}, err
}

func (c *child) start() (err error) {
	if c.job, err = newJob(); err != nil {
		return fmt.Errorf("make a job object: %w", err)
	}
	defer c.streams.releaseChildEnds()
	if err := c.create(); err != nil {
		c.release()
		c.streams.finish()
		return &os.PathError{Op: "start", Path: c.program, Err: err}
	}
	return nil
}

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST. With it, the process never exists outside its job.
const attributeJobList = 0x0002000D

func (c *child) create() error {
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return err
	}
	defer attributes.Delete()
	job := c.job
	if err := attributes.Update(attributeJobList, unsafe.Pointer(&job), unsafe.Sizeof(job)); err != nil {
		return err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Flags = windows.STARTF_USESTDHANDLES // even with none, or the child would get lathe's own
	flags := uint32(windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT)

	console := c.command.PseudoConsole
	if console != 0 {
		// This attribute's value is the handle itself, in the place of a pointer.
		value := *(*unsafe.Pointer)(unsafe.Pointer(&console))
		err = attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, value, unsafe.Sizeof(console))
	} else if err = c.streams.open(c.command); err == nil {
		flags |= windows.CREATE_NO_WINDOW // a console of its own, which nobody sees or types into
		handles := c.streams.childEnds
		startup.StdInput = handles[0]
		startup.StdOutput = handles[1]
		startup.StdErr = handles[2]
		err = attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles[0]), 3*unsafe.Sizeof(handles[0]))
	}
	if err != nil {
		return err
	}

	program, programErr := windows.UTF16PtrFromString(c.program)
	line, lineErr := windows.UTF16PtrFromString(c.line)
	dir, dirErr := windows.UTF16PtrFromString(c.dir)
	env, envErr := environmentBlock(c.env)
	if err := errors.Join(programErr, lineErr, dirErr, envErr); err != nil {
		return err
	}
	var created windows.ProcessInformation
	if err := windows.CreateProcess(program, line, nil, nil, console == 0, flags, env, dir, &startup.StartupInfo, &created); err != nil {
		return err
	}
	c.pid = int(created.ProcessId)
	c.process = created.Process
	return windows.CloseHandle(created.Thread)
}

func (c *child) wait() Status {
	defer c.streams.finish()
	defer closeHandles(c.process)
	var code uint32
	_, err := windows.WaitForSingleObject(c.process, windows.INFINITE)
	if err != nil || windows.GetExitCodeProcess(c.process, &code) != nil {
		return Status{Code: -1}
	}
	return Status{Code: int(int32(code))}
}

func closeHandles(handles ...windows.Handle) {
	for _, handle := range handles {
		_ = windows.CloseHandle(handle)
	}
}
