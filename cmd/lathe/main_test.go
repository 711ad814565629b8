package main

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// binary is lathe, built once for all the tests here. LATHE_TEST_BINARY names
// one to use instead, such as a build with the race detector.
var binary = os.Getenv("LATHE_TEST_BINARY")

// testKey is the key that the scripted model expects.
const testKey = "sk-ant-test-4f9c2a7e1b8d"

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "lathe-test")
		if err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(dir) }()
		binary = filepath.Join(dir, "lathe"+proc.Extension)
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("go build: %v\n%s", err, out))
		}
	}
	binary = filepath.Clean(binary)
	m.Run()
}

// environment is built from nothing, so that no setting or key of the machine's reaches a test.
func environment(home, url string) []string {
	return append(systemVariables(home),
		"HOME="+home, "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+systemPath(),
		"ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+testKey, "LATHE_BACKOFF_MS=1",
		"HTTPS_PROXY=http://127.0.0.1:1", // so that a test which loses its base URL stays on this machine
		"AWS_EC2_METADATA_DISABLED=true", "OLLAMA_HOST=127.0.0.1:1",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	)
}
