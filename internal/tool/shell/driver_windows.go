package shell

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/windows"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
)

//go:embed driver.ps1
var powerShellDriver string

// driver hands a shell its script in one file, and takes its report in another: no
// more than three streams can be passed on here. Windows deletes both, however lathe ends.
type driver struct {
	script, said *os.File
	// report is what the shell said as it exited. It frees the files.
	report func() string
}

func newDriver(script string) (d *driver, err error) {
	d = &driver{}
	d.report = sync.OnceValue(func() string {
		said, _ := io.ReadAll(d.said) // a report that is not whole is ignored
		_, _ = d.script.Close(), d.said.Close()
		return string(said)
	})
	if d.script, err = temporaryFile(); err == nil {
		d.said, err = temporaryFile()
	}
	if err == nil {
		_, err = d.script.WriteString(script)
	}
	if err != nil {
		d.report()
	}
	return d, err
}

func temporaryFile() (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(os.TempDir(), "lathe-"+rand.Text()), flags, 0o600)
}

func (d *driver) command(_ string, hasTerminal bool) proc.Command {
	// Only "pwd -W" knows where Git Bash has mounted such folders as /tmp.
	steps := fmt.Sprintf("source %s; exec 3>>%s; ", usershell.Quote(d.script.Name()), usershell.Quote(d.said.Name())) + runAndReport("pwd -W")
	if usershell.IsPowerShell() {
		steps = fmt.Sprintf("[string]$__lathe_script = %s; [string]$__lathe_report = %s\n", usershell.QuotePowerShell(d.script.Name()), usershell.QuotePowerShell(d.said.Name()))
		steps += strings.Replace(powerShellDriver, "# {run the line}", usershell.RunLine, 1)
	}
	if hasTerminal {
		return proc.Command{Argv: usershell.Script(steps)}
	}
	return proc.Command{Argv: usershell.Unattended(usershell.Script(steps))}
}

// started frees the files once the shell has exited. The process is nil if it did not start.
func (d *driver) started(process *proc.Process) {
	go func() {
		if process != nil {
			process.Wait()
		}
		d.report()
	}()
}
