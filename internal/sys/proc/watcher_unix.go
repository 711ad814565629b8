//go:build unix

package proc

import (
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

//go:embed watcher.sh
var watcherScript string

// watcher is a small shell that outlives lathe. The kernel closes its input
// however lathe ends, and that covers grandchildren, which Pdeathsig does not.
type watcher struct {
	cmd   *exec.Cmd
	input io.WriteCloser
}

func startWatcher() (*watcher, error) {
	// The script travels in the environment to keep it out of process listings,
	// where the pattern of a pkill -f could match it.
	cmd := exec.Command("/bin/sh", "-c", `eval "$script"`, "watcher") //nolint:noctx // It must outlive every context.
	cmd.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin", "script=" + watcherScript}
	cmd.Dir = "/"
	cmd.SysProcAttr = ownSession(false)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watcher{cmd, input}, cmd.Start()
}

func (w *watcher) watch(sessions []int) {
	// If someone has killed the watcher, Close still ends every tree.
	_, _ = fmt.Fprintln(w.input, strings.Trim(fmt.Sprint(sessions), "[]"))
}

func (w *watcher) close() {
	_ = w.input.Close()
	_ = w.cmd.Wait()
}
