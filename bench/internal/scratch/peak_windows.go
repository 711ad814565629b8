package scratch

import "os"

// peakMB is not measured on Windows.
func peakMB(*os.ProcessState) float64 { return 0 }
