package guard_test

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestToolchainsWorkInTheSandbox(t *testing.T) {
	// Version managers and Go's cache are found through the real home.
	home := os.Getenv("HOME")
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	env := "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup") + " PYENV_ROOT=" + cmp.Or(os.Getenv("PYENV_ROOT"), home+"/.pyenv") +
		" GOTOOLCHAIN=local GOCACHE=" + strings.TrimSpace(string(goCache)) + " "
	for line, files := range map[string]map[string]string{
		"go test":    {"go.mod": "module m\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestM(t *testing.T) { t.TempDir() }\n"},
		"npm test":   {"package.json": `{"scripts": {"test": "node --test"}}`, "a.test.js": "require('node:test')('a', () => {})\n"},
		"pytest":     {"test_a.py": "import multiprocessing\ndef test_a(tmp_path):\n    assert multiprocessing.Pool(1).map(abs, [-1]) == [1]\n"},
		"cargo test": {"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "#[test]\nfn a() {}\n"},
	} {
		t.Run(line, func(t *testing.T) {
			need(t, strings.Fields(line)[0])
			if home == "" {
				t.Skip("HOME is not set")
			}
			r := newRig(t, files)
			t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			has(t, r.start("", auto()).needSandbox().bash(env+line), "exit code 0")
		})
	}
}

// Maven needs its plugins, so the first run downloads them into the folder that LATHE_TEST_TOOLS names.
func TestMavenWorksOfflineInTheSandbox(t *testing.T) {
	need(t, "mvn")
	if os.Getenv("LATHE_TEST_TOOLS") == "" || testing.Short() {
		t.Skip("it needs LATHE_TEST_TOOLS, a folder for Maven's downloads, and is not short")
	}
	repository := os.Getenv("LATHE_TEST_TOOLS") + "/maven"
	environ := os.Environ() // with the real home, which may name a mirror
	r := newRig(t, map[string]string{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>
			<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
			<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
		"src/test/java/ATest.java": "public class ATest { @org.junit.Test public void a() {} }\n",
	}).start("", auto()).needSandbox()
	download := exec.Command("mvn", "-q", "-B", "-Dmaven.repo.local="+repository, "test")
	download.Dir, download.Env = r.dirs.Root, environ
	if out, err := download.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Maven would refuse files that it noted as coming from a mirror which this home does not name.
	r.user("rm -r target; mkdir ~/.m2; cp -r '" + repository + "' ~/.m2/repository; find ~/.m2 -name _remote.repositories -delete")
	// Java takes the home folder from the account, not from HOME.
	has(t, r.bash("MAVEN_OPTS=-Duser.home=$HOME mvn -B -o test"), "Tests run: 1, Failures: 0", "exit code 0")
	if last := r.decisions[len(r.decisions)-1]; !last.Sandboxed {
		t.Errorf("it ran outside the sandbox: %+v", last)
	}
}
