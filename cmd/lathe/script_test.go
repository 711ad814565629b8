package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/systest"
)

// TestScripts drives the binary through testdata/script.
//
// The project is $WORK. An archive's "home/" folder is moved to $HOME, and its
// file "model" is the scripted model's script (see llmtest), with $VARIABLES
// written as ${NAME}. Request N is saved as $REQ/N.json, N.head, N.txt and N.last.
// The condition [sandbox] says that bubblewrap works, [servers] that $TOOLS has the language servers, [wine] that Windows
// is only wine, and [cp936] that its code page is the Chinese one.
// Besides testscript's own commands there are:
//
//	model FILE          add to the model's script
//	window TOKENS       make the model refuse a longer prompt
//	requests N          check how many requests have come
//	extends M N         check that request N is request M and more, byte for byte but for cache marks
//	json FILE PATH RE   check a gjson path in a file or stdout ("..": its lines as an array)
//	capture VAR FILE PATH   set a variable to such a value
//	await FILE [RE]     wait for a file to exist, and to match
//	exits CODE CMD...   run a command and check its exit code
//	[!] anywhere RE DIR check whether any file under a folder matches
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", Setup: setUp, RequireExplicitExec: true, Cmds: commands,
		Condition: condition,
	})
}

func condition(name string) (bool, error) {
	switch name {
	case "servers":
		_, err := exec.LookPath(filepath.Join(os.Getenv("LATHE_TEST_TOOLS"), "servers", "bin", "gopls"))
		return err == nil, nil
	case "sandbox":
		return exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-user", "--unshare-net", "true").Run() == nil, nil
	case "cp936":
		return proc.Decode("\xd6\xd0") == "中", nil
	case "wine":
		return systest.UnderWine, nil
	}
	return false, fmt.Errorf("unknown condition %q", name)
}

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"model": func(ts *testscript.TestScript, _ bool, args []string) {
		model(ts).Add(expand(ts.ReadFile(args[0]), ts.Getenv))
	},
	"window":   func(ts *testscript.TestScript, _ bool, args []string) { model(ts).SetWindow(number(ts, args[0])) },
	"requests": requestsCommand,
	"extends":  extendsCommand,
	"json":     jsonCommand,
	"capture": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], gjson.Get(ts.ReadFile(args[1]), args[2]).String())
	},
	"await":    awaitCommand,
	"exits":    exitsCommand,
	"anywhere": anywhereCommand,
}

func setUp(env *testscript.Env) error {
	outside, err := os.MkdirTemp("", "lathe-script")
	if err != nil {
		return err
	}
	outside = filepath.Clean(outside)
	env.Defer(func() { _ = os.RemoveAll(outside) })
	home, requests := filepath.Join(outside, "home"), filepath.Join(outside, "requests")
	given := filepath.Join(env.WorkDir, "home")
	if err := errors.Join(os.MkdirAll(given, 0o700), os.Rename(given, home)); err != nil {
		return err
	}
	server := llmtest.New("", llmtest.Options{Key: testKey, Observe: func(r *llmtest.Request) {
		_ = r.Save(filepath.Join(requests, strconv.Itoa(r.Number))) // a script that reads it will say so
	}})
	env.Defer(func() {
		// A skipped script leaves its replies unused.
		if t, err := env.T().(testing.TB), server.Close(); err != nil && !t.Skipped() {
			t.Error(err)
		}
	})
	env.Values["model"] = server
	env.Vars = append(append(env.Vars, environment(home, server.URL)...), "WORK="+filepath.Clean(env.WorkDir), "REQ="+requests, "OUTSIDE="+outside, "FIXTURE="+fixture())
	env.Vars = append(env.Vars, "TOOLS="+filepath.ToSlash(os.Getenv("LATHE_TEST_TOOLS")), "RUSTUP="+cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"))
	if script, err := os.ReadFile(filepath.Join(env.WorkDir, "model")); err == nil {
		server.Add(expand(string(script), env.Getenv))
		return os.Remove(filepath.Join(env.WorkDir, "model"))
	}
	return nil
}

// expand replaces ${NAME} for the variables that are set, and leaves every other dollar alone.
func expand(script string, getenv func(string) string) string {
	return regexp.MustCompile(`\$\{\w+\}`).ReplaceAllStringFunc(script, func(reference string) string {
		if value := getenv(reference[2 : len(reference)-1]); value != "" {
			return value
		}
		return reference
	})
}

func model(ts *testscript.TestScript) *llmtest.Server { return ts.Value("model").(*llmtest.Server) }

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func requestsCommand(ts *testscript.TestScript, _ bool, args []string) {
	if saved, _ := filepath.Glob(filepath.Join(ts.Getenv("REQ"), "*.json")); len(saved) != number(ts, args[0]) {
		ts.Fatalf("there were %d requests", len(saved))
	}
}

func extendsCommand(ts *testscript.TestScript, neg bool, args []string) {
	read := func(n string) string {
		return string(llmtest.Unmarked([]byte(ts.ReadFile(filepath.Join(ts.Getenv("REQ"), n+".json")))))
	}
	earlier, later := strings.TrimSuffix(read(args[0]), "]}]}"), read(args[1])
	if n := llmtest.SharedPrefix([]byte(earlier), []byte(later)); n == len(earlier) == neg {
		ts.Fatalf("the requests share %d of %d bytes; then come\n%.200s\nand\n%.200s", n, len(earlier), earlier[n:], later[n:])
	}
}

func jsonCommand(ts *testscript.TestScript, neg bool, args []string) {
	if value := gjson.Get(ts.ReadFile(args[0]), args[1]); regexp.MustCompile("^(?s:"+args[2]+")$").MatchString(value.String()) == neg {
		ts.Fatalf("%s is %s", args[1], value.Raw)
	}
}

func awaitCommand(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + append(args, "")[1])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if text, err := os.ReadFile(ts.MkAbs(args[0])); err == nil && pattern.Match(text) {
			return
		}
	}
	ts.Fatalf("gave up waiting for %v", args)
}

func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	err, code := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if code != number(ts, args[0]) {
		ts.Fatalf("the exit code is %d", code)
	}
}

func anywhereCommand(ts *testscript.TestScript, neg bool, args []string) {
	pattern, found := regexp.MustCompile("(?m)"+args[0]), ""
	ts.Check(filepath.WalkDir(ts.MkAbs(args[1]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if at := pattern.FindIndex(text); at != nil {
			found = fmt.Sprintf("%s: %.200s", path, bytes.TrimSpace(text[at[0]:]))
		}
		return err
	}))
	if found != "" == neg {
		ts.Fatalf("match under %s: %q", args[1], found)
	}
}
