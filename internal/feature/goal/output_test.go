package goal

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"lathe/internal/tool"
)

func TestAFailureInTheMiddleOfNoiseIsKept(t *testing.T) {
	noise := strings.Repeat("ok  \tm/pkg\t0.1s\nlistening on a port\n", 300)
	output := noise + "--- FAIL: TestSum\n    sum_test.go:9: got 1\n" + noise + "[exit code 1]"
	short := shorten(&tool.Workspace{Spill: t.TempDir()}, output)
	if len(short) > reportBytes || !strings.Contains(short, "got 1") || !strings.Contains(short, "[exit code 1]") || strings.Contains(short, "m/pkg") {
		t.Fatalf("got:\n%s", short)
	}
	saved, err := os.ReadFile(regexp.MustCompile(`(\S+) has more`).FindStringSubmatch(short)[1])
	if err != nil || string(saved) != output {
		t.Errorf("the whole was not saved: %v", err)
	}
}

func TestOnlyANewFailureIsProgress(t *testing.T) {
	var progress tries
	for _, step := range []struct {
		output string
		stops  bool
	}{
		{"a.go:9: got 1 (0.01s)\nb failed", false},
		{"b failed\na.go:12: got 1 (0.20s)", false},
		{"a.go:9: got 2", false},
		{"a.go:9: got 1 (1.50s)\nb failed", false},
		{"a.go:9: got 2", false},
		{"a.go:7: got 2", true},
	} {
		if why := progress.note(verdict{failure: fingerprint(step.output)}, false); (why != "") != step.stops {
			t.Fatalf("after %q: %q", step.output, why)
		}
	}
}

func TestCountTests(t *testing.T) {
	for output, want := range map[string]int{
		"E   assert '7 passed'\n==== 1 failed, 2 passed, 4 skipped in 0.03s ====":                                                         3,
		"Test Suites: 2 passed, 2 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total":                                             3,
		"test result: ok. 2 passed; 0 failed; 1 ignored\ntest result: FAILED. 0 passed; 1 failed":                                         3,
		"Tests run: 4, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s\n[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1": 3,
		"OK (3 tests)":    3,
		"ok  \tm\t0.003s": 0,
	} {
		if got := countTests(output); got != want {
			t.Errorf("%q has %d", output, got)
		}
	}
}
