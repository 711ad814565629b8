package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"lathe/internal/config"
	"lathe/internal/guard"
)

// token is put together here so that no scanner takes this file for a leak.
var token = "ghp_" + "R4nd0mT0k3nB0dyW1thN0M34n1ngAt4ll9x8Z"

func TestTheSandboxSeesNoPrivateFiles(t *testing.T) {
	r := newRig(t, map[string]string{
		"../home/.bash_history": "private history", "../home/.ssh/id_ed25519": "private key", "../home/notes/n.txt": "added by settings",
		"../home/.cargo/credentials.toml": "token = 'private'", "../home/.nvm/versions/node/v1/bin/tool": "#!/bin/sh\necho toolchain\n",
		".env": "DB_PASSWORD=shop_backend\n", "app.properties": "db.password=Zx81kq02mm\n", "shop_backend/main.py": "from shop_backend import PASSWORD\n",
	})
	r.user("chmod +x ~/.nvm/versions/node/v1/bin/tool; git init -q; git remote add origin https://example.com/r; git config --global url.https://me:" + token + "@example.com/.insteadOf https://example.com/")
	r.variables = []string{"DATABASE_URL=postgres://app:tiger@db/app", "DEPLOY_TOKEN=private-token", "EDITION=plain"}
	r.start(`{"sandbox": {"filesystem": {"allowRead": ["~/notes"]}}}`, auto()).needSandbox()
	out := r.script(`ls -A ~; cat ~/.bash_history ~/.ssh/* ~/.cargo/cred* ~/notes/n.txt; env; cat /proc/*/environ; ~/.nvm/versions/node/v1/bin/tool; git config user.name; rev ~/.gitconfig | rev | tr _ ' '`)
	lacks(t, out, "private history", "private key", "'private'", "private-token", "tiger", token[4:])
	has(t, out, "added by settings", "EDITION=plain", "toolchain", "Test\n")
	lacks(t, r.bash("git remote -v")+r.bash("bash -c 'cat ~/.bash_history'"), token[4:], "private history")
	lacks(t, r.bash("grep -ri 'PASSWORD=' . | cut -d= -f2"), "shop_backend", "Zx81kq02mm")
	has(t, r.bash("cat shop_backend/main.py"), "from shop_backend import")
}

func TestThousandsOfDeniedFiles(t *testing.T) {
	r := newRig(t, map[string]string{"src/a.js": "source", "src/a.js.map": "hidden", "dist/app.js": "built"})
	for i := range 3500 {
		r.put(fmt.Sprintf("dist/%d/%d.map", i%70, i), "hidden")
	}
	r.start(rules("deny", "Read(*.map)"), auto()).needSandbox()
	out := r.script("cat src/* dist/*/7.map; wc -l < /proc/self/mountinfo")
	has(t, out, "source", "hid all of dist")
	lacks(t, out, "hidden")
	has(t, r.bash("cat dist/app.js"), "built")
}

func TestGitStartsNothingOfAnUntrustedProject(t *testing.T) {
	for _, sandbox := range []bool{true, false} {
		r := newRig(t, map[string]string{"a.txt": "a\n", ".gitattributes": "* filter=f\n", "status.sh": "git diff; git status"})
		r.user(`git init -q; git add .; git commit -qm one; echo b > a.txt; git config filter.f.clean 'echo RAN >&2; cat'; git config diff.external 'echo RAN'`)
		if !sandbox {
			r.breakSandbox()
		}
		r.start("", auto())
		for _, line := range []string{"git diff", "git status", "git checkout a.txt", "sh status.sh", "git commit -am two"} {
			lacks(t, r.bash(line), "RAN")
		}
		has(t, r.asked[0].Reason, "diff.external", "lathe trust")
		cfg, err := config.Load(r.dirs, config.Options{})
		check(t, err)
		has(t, fmt.Sprint(cfg.Active()), "filter.f.clean = echo RAN")
		check(t, cfg.Trust())
		has(t, r.start("", guard.Options{}).bash("git diff"), "RAN")
		r.user("git config diff.external other")
		r.expect("ask", "git diff")
	}
}

func TestEverydayLinesThatLookRunUnasked(t *testing.T) {
	r := newRig(t, smallProject())
	r.user("git init -q; git add .; git commit -qm one")
	for _, mode := range []string{"default", "plan"} {
		r.start(`{"permissions": {"defaultMode": "`+mode+`"}}`, guard.Options{}).needSandbox()
		r.expect("sandbox", strings.Split(`find . -name '*.txt' | xargs wc -l
git diff $(git merge-base HEAD main)
sed -e 's/a/b/' -e '$d' a.txt
node --version
df -h .
git ls-files -z | xargs -0 -n 50 grep -l a
find . -type f -exec sh -c 'head -1 "$1"' _ {} \;
while IFS= read -r f; do wc -c "$f"; done < a.txt
for f in $(git ls-files); do echo "$f: $(wc -l < "$f")"; done
awk -v n=1 'NR > n {print $2}' a.txt
echo $(( $(wc -l < a.txt) + 1 ))
go env GOROOT && go list ./...
env | sort | head
cat /etc/os-release
tar tzf a.txt
python3 -m pip list`, "\n")...)
		r.expect("ask", "find . | xargs rm", "git ls-files | xargs sed -i s/a/b/", "sh -c 'touch x'", "go env -w A=b", "ls | tee x", "npm install", "cat $(ls) > x")
	}
}

func TestASearchSeesAllButTheSecretsOfManyPackages(t *testing.T) {
	r := newRig(t, nil)
	for i := range 60 {
		r.put(fmt.Sprintf("packages/%d/.env", i), "hello=1\n")
		r.put(fmt.Sprintf("packages/%d/k.js", i), "hello\n")
	}
	has(t, r.start("", guard.Options{}).needSandbox().bash("grep -rs hello . | wc -l"), "60\n")
}
