package guard_test

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"lathe/internal/guard"
	"lathe/internal/guard/cmdline"
	"lathe/internal/guard/rule"
	"lathe/internal/tool"
)

// A line that the gate calls read-only changes no file. The oracle is bash, in a jail where only the project can be written.
func FuzzLine(f *testing.F) {
	for _, seed := range []string{
		"a=b; cd sub && git -C . log -p -- z | sed -n 1p > f", "find . -exec sh -c 'rm -rf $1' {} + <<E\n$x\nE", "for f in *; do cp -r $f ~/; done",
		"sed -n 1p a", "sed -n 'w b' a", "sort a -o a", "sort -u a | uniq - sub/b", "awk '{print > \"c\"}' a", "cat a 2>&1 >/dev/null | tee", "find . -fprint c",
		"git diff --output=c", "git branch topic", "echo $(touch c)", "cat <> c", "ls | xargs wc -l", "env -i tail -n1 a", "git status --short",
	} {
		f.Add(seed)
	}
	r := newRig(f, map[string]string{"a": "two\none\n", "sub/b": "b\n"}).start("", guard.Options{}).needSandbox()
	r.user("git init -q; git add .; git commit -qm one; echo three >> a")
	// Git may refresh its index whenever it likes.
	const survey = `find . -path ./.git/index -prune -o -type f -printf '%p %m %s %T@\n' -o -printf '%p %m\n' | sort`
	before := r.user(survey)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range cmdline.Parse(text, r.dirs.Root, r.dirs.Home).Commands { // nothing here may panic
			rule.Suggest(c)
		}
		if r.gate.Changes([]tool.Effect{{Action: tool.Run, Target: text, Dir: r.dirs.Root}}) {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, "bwrap", "--ro-bind", "/usr", "/usr", "--ro-bind", "/bin", "/bin", "--ro-bind", "/lib", "/lib",
			"--ro-bind-try", "/lib64", "/lib64", "--dev", "/dev", "--bind", r.dirs.Root, r.dirs.Root, "--chdir", r.dirs.Root,
			"--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "bash", "-c", text)
		cmd.Env = []string{"PATH=/usr/bin:/bin"}
		_ = cmd.Run() // most lines fail, which is of no interest
		look := exec.Command("bash", "-c", survey)
		look.Dir = r.dirs.Root
		if after, err := look.Output(); err != nil || string(after) != before {
			t.Fatalf("%q is called read-only, but it changed the project (%v):\n%s", text, err, after)
		}
	})
}
