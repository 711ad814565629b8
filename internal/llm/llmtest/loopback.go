package llmtest

import (
	"os"
	"os/exec"
	"testing"
)

// OnLoopbackAlone reports whether the test is running with no network but loopback.
// If it is not, it runs the test again in that way and waits for it. A cloud's
// search for credentials ends at a metadata address, which no test may reach.
func OnLoopbackAlone(t *testing.T) bool {
	const marker = "LATHE_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		return true
	}
	isolate := []string{"--dev-bind", "/", "/", "--unshare-net"}
	if exec.Command("bwrap", append(isolate, "true")...).Run() != nil {
		t.Skip("needs bubblewrap, to cut the network off")
	}
	cmd := exec.Command("bwrap", append(isolate, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")...)
	cmd.Env = []string{marker + "=1", "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	for _, name := range []string{"PATH", "LATHE_TEST_BINARY", "LATHE_TEST_CLOUDS"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
	}
	return false
}
