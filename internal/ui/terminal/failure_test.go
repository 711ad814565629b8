package terminal

import (
	"strings"
	"testing"
	"time"

	"lathe/internal/protocol"
)

func TestAFailedCommandShowsItsError(t *testing.T) {
	noise := strings.Repeat("[INFO] working\n", 20)
	const mavensAdvice = `[INFO] BUILD FAILURE
[INFO] Total time:  1.2 s
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.1:compile on project shop: Compilation failure
[ERROR] -> [Help 1]
[ERROR]
[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.
[ERROR] Re-run Maven using the -X switch to enable full debug logging.
[ERROR]
[ERROR] For more information about the errors and possible solutions, please read the following articles:
[ERROR] [Help 1] http://example.com/MojoFailureException
`
	for want, output := range map[string]string{
		"cannot find symbol": "[ERROR] COMPILATION ERROR : \n[INFO] ---\n[ERROR] /p/Cart.java:[3,5] cannot find symbol\n" + mavensAdvice,
		"but was:<8>":        "[ERROR] Tests run: 1, Failures: 1 <<< FAILURE!\n[ERROR] total(CartTest) <<< FAILURE!\njava.lang.AssertionError: expected:<16> but was:<8>\n" + mavensAdvice,
		"got 8, want 16":     "--- FAIL: TestTotal (0.00s)\n    total_test.go:9: got 8, want 16\nFAIL\n" + strings.Repeat("ok  \tshop/other\t0.1s\n", 9),
		"mismatched types":   "error[E0308]: mismatched types\n --> src/a.rs:2:5\n" + strings.Repeat("  |\n", 9) + "error: could not compile `shop`\n",
		"undeclared":         "a.c:1:2: warning: unused\n" + noise + "a.c:9:3: error: 'x' undeclared\n" + noise + "make: *** [Makefile:2: a] Error 1\n",
		"KeyError: 'price'":  "Traceback (most recent call last):\n" + strings.Repeat("  File \"a.py\", line 3, in f\n", 9) + "KeyError: 'price'\n",
		"the very last":      "0 errors so far\ntest_error_handling passed\n" + noise + "the very last\n",
	} {
		f := feed{width: 200}
		f.show(protocol.CallStarted{ID: "c", Tool: "Bash", Action: "run"}, time.Now())
		f.show(protocol.CallEnded{ID: "c", Text: noise + output, IsError: true, Summary: "exit code 1"}, time.Now())
		if shown := plain(f.take()); !strings.Contains(shown, want) || strings.Count(shown, "│") > failureRows+1 {
			t.Errorf("no %q in\n%s", want, shown)
		}
	}
}
