//go:build unix

package shell

import (
	"fmt"
	"os"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// driver hands a shell its script on descriptor 4, and takes its report on descriptor 3. So the command
// is not on the shell's command line, where "pgrep -f" would find it, and it never sees either descriptor.
type driver struct {
	script *os.File
	tap    *proc.Tap
	said   buffer
}

func newDriver(script string) (d *driver, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = w.WriteString(script) // this fails only if the shell has gone
		_ = w.Close()
	}()
	d = &driver{script: r}
	if d.tap, err = proc.NewTap(&d.said); err != nil {
		_ = r.Close()
	}
	return d, err
}

func (d *driver) command(shell string, _ bool) proc.Command {
	read := "</dev/fd/4"
	if filepath.Base(shell) != "bash" {
		read = "cat <&4"
	}
	steps := fmt.Sprintf(`eval "$(%s)"; exec 4<&-; `, read) + runAndReport("command pwd -P")
	return proc.Command{Argv: []string{shell, "-c", steps}, Extra: []*os.File{d.tap.File, d.script}}
}

// started frees what only the start needed. The process is nil if that failed.
func (d *driver) started(*proc.Process) {
	d.tap.Release()
	_ = d.script.Close()
}

// report is what the shell said as it exited.
func (d *driver) report() string {
	d.tap.Detach()
	return d.said.peek()
}
