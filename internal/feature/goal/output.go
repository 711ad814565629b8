package goal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lathe/internal/tool"
)

const (
	// reportBytes is how much of a failure goes back to the model.
	reportBytes = 6000
	// Of long output, these many lines are kept before and after each sign of trouble, and at the end.
	linesBefore, linesAfter, lastLines = 3, 8, 8
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// routine matches the lines by which runners say that all is well.
	routine = pattern(`^\s*(ok\s|PASS\b|--- PASS|=== (RUN|PAUSE|CONT)|✓|Compiling |Download(ing|ed) |\[INFO\] Download)|\[no test files\]|( \.\.\. ok|PASSED\s+\[ *\d+%\])\s*$`)
	trouble = pattern(`(?i)fail|error|panic|assert|expected|exception|traceback|^E  |●|^\[…`)
	// varying matches what differs between two runs that failed alike.
	varying = pattern(`\d+\.\d+|\d+:\d\d:\d\d|\d+ ?[mµn]?s\b|0x[0-9a-f]+|/(tmp|var/folders)/\S+|\S*/output/\S+|[:(]\d+\)?|line \d+`)

	// totals matches the summary of pytest, jest, vitest and cargo, in which outcome matches each count.
	totals  = pattern(`(?m)^(=+ )?\d+ \w+.* in [\d.]+s.*$|^ *Tests:? +\d.*$|^test result: .*$`)
	outcome = pattern(`(\d+) (passed|failed)\b`)
	// junitTotals matches the summary of Maven and of JUnit's own runner.
	junitTotals = pattern(`(?m)Tests run: (\d+), +Failures: \d+(?:, Errors: \d+, Skipped: (\d+))?$|^OK \((\d+) tests?\)`)
)

// shorten keeps what a model needs of a failed check's output, and says where the rest is.
func shorten(ws *tool.Workspace, output string) string {
	if len(output) <= reportBytes/3 {
		return output
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), routine().MatchString)
	short := strings.Join(lines, "\n")
	if len(short) > reportBytes {
		short = aroundTrouble(lines)
	}
	short = tool.Ends(short, reportBytes)
	if short == output {
		return output
	}
	path, err := ws.Save("check", output)
	if err != nil {
		return tool.WithNotes(short, "This is shortened; run the check to see more.")
	}
	return tool.WithNotes(short, "This is shortened; "+path+" has more.")
}

func aroundTrouble(lines []string) string {
	wanted := make([]bool, len(lines))
	for i, line := range lines {
		if trouble().MatchString(line) || i >= len(lines)-lastLines {
			for near := max(i-linesBefore, 0); near <= min(i+linesAfter, len(lines)-1); near++ {
				wanted[near] = true
			}
		}
	}
	var kept []string
	for i, line := range lines {
		if wanted[i] {
			kept = append(kept, line)
		} else if i == 0 || wanted[i-1] {
			kept = append(kept, "…")
		}
	}
	return strings.Join(kept, "\n")
}

// fingerprint leaves out times, addresses, line numbers and the order in which tests ran.
func fingerprint(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), routine().MatchString)
	for i, line := range lines {
		lines[i] = varying().ReplaceAllString(line, "")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// countTests gives the number that passed or failed, where the runner says.
func countTests(output string) (count int) {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // a group that did not match counts nothing
		return n
	}
	for _, summary := range totals().FindAllString(output, -1) {
		for _, match := range outcome().FindAllStringSubmatch(summary, -1) {
			count += number(match[1])
		}
	}
	for _, match := range junitTotals().FindAllStringSubmatch(output, -1) {
		count += number(match[1]) - number(match[2]) + number(match[3])
	}
	return count
}
