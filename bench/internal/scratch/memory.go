package scratch

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"lathe/internal/sys/filepath"
)

// TreePeakMB adds up the peak resident memory of a running process and its
// descendants, on Linux. The figure that wait gives would not do: it starts from
// the size of the parent.
func TreePeakMB(pid int) (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
		kb, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		mb = kb / 1024
	}
	others, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range others {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			mb += TreePeakMB(child)
		}
	}
	return mb
}
