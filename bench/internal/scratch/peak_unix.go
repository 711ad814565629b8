//go:build unix

package scratch

import (
	"os"
	"runtime"
	"syscall"
)

func peakMB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		return peak / 1024
	}
	return peak
}
