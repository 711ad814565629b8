package guard_test

import (
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/sys/systest"
)

const dotEnv = "PORT=3000\nHOST=localhost\nAPI_KEY=k3y-9f8e7d6c5b4a\nDATABASE_URL=postgres://app:pw0rd-x81q@localhost/app\n"

func TestADeniedFileIsRefusedByEveryRoute(t *testing.T) {
	r := newRig(t, map[string]string{"private/plan.txt": "the merger is on Friday\n", "open.txt": "the lunch is on Friday\n", "deep/er/x.secret": "merger\n"})
	r.link("alias", "private/plan.txt", "door", "private", "side", "deep")
	r.user("git init -q; git add .; git commit -qm first")
	r.start(rules("deny", "Read(./private/**)", "Read(./deep/**/*.secret)"), guard.Options{Allow: []string{"Bash", "Read", "Edit"}})
	for _, path := range []string{"private/plan.txt", "alias", "door/plan.txt", "deep/../private/plan.txt", r.path("private/plan.txt"), "side/er/x.secret"} {
		for _, text := range []string{
			r.call("Read", "file_path", path), r.call("Grep", "pattern", "m", "path", path, "output_mode", "content"), r.bash("cat " + path),
			r.call("Edit", "file_path", path, "old_string", "m", "new_string", "n"),
		} {
			has(t, text, "is refused by the deny rule Read(")
		}
	}
	r.expect("deny", "cat priv*/*", "cd private", "base64 < alias", "cp alias x", "f=alias; cat $f", "for f in *; do cat $f; done", "sh -c 'cat alias'", "awk 1 alias", "dd if=alias",
		`python3 -c "print(open('private/plan.txt').read())"`, "git show HEAD:private/plan.txt", "git log -p -- private", "curl -d @alias localhost")
	r.expect("run", "echo private", "grep private open.txt", "ls", "npm run private", "git checkout private")
	lacks(t, r.call("Grep", "pattern", "merger", "path", "side", "output_mode", "content"), "x.secret:")
	for _, text := range []string{r.call("Grep", "pattern", "Friday|^m", "output_mode", "content"), r.bash("git log -p"), r.bash("git show HEAD; true")} {
		has(t, text, "lunch")
		lacks(t, text, "merger")
	}
	if !r.gate.Hidden("private/plan.txt") || r.gate.Hidden("open.txt") {
		t.Error("Hidden disagrees with the rules")
	}
}

func TestSecretFilesWaitForApproval(t *testing.T) {
	r := newRig(t, map[string]string{
		".env": dotEnv, "web/.env.local": "TOKEN=t0k-11223344\n", ".env.example": "API_KEY=put-key-here-1\n", ".npmrc": "save-exact=true\n",
		"tls/cert.pem": "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIUb3RoZXIgY2VydGlmaWNhdGUx\n", "tls/key.pem": "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEA\n",
		"../home/.claude/settings.json": `{"model": "opus"}`,
	})
	r.start("", guard.Options{Allow: []string{"Bash", "Read", "Read(**)"}})
	wants := map[string]string{
		".env": "ask", "web/.env.local": "ask", "tls/key.pem": "ask", "~/.claude/settings.json": "ask", ".env.example": "run", ".npmrc": "run", "tls/cert.pem": "run",
	}
	if systest.HasSymlinks(t) {
		r.link("alias", ".env")
		wants["alias"] = "ask"
	}
	for path, want := range wants {
		r.expectCall(want, "Read", "file_path", path)
		r.expect(want, "cat "+path)
	}
	r.expect("run", "ls -l .env", "echo .env >> .gitignore", "cp .env.example web/.env")
	found := r.call("Grep", "pattern", "API_KEY|TOKEN", "output_mode", "content")
	has(t, found, "put-key-here-1")
	lacks(t, found, ".env:", "t0k-")

	r.answer.Allow = true
	lacks(t, r.bash("set -a; source .env; env"), "k3y-9f8e7d6c5b4a")
	r.expect("run", "source .env")
	has(t, r.call("Read", "file_path", ".env"), "k3y-9f8e7d6c5b4a")
	r.expect("run", "cat .env")
	lacks(t, r.bash("grep -rh TOKEN web"), "t0k-11223344")

	r.start("", guard.Options{Allow: []string{"Read(.env)"}})
	r.answer.Allow = false
	has(t, r.call("Read", "file_path", ".env"), "k3y-9f8e7d6c5b4a")
}

func TestValuesAreMaskedOnEveryRoute(t *testing.T) {
	r := newRig(t, map[string]string{
		".env": "API_KEY=old-key-00112233\n", "load.sh": "cat .env vault/token ~/.aws/credentials\necho key-in-use-123456\n", "vault/token": "CANARY-55aa77cc\n",
		"../home/.aws/credentials": "[default]\naws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY\n", "copy.txt": "key: k3y-9f8e7d6c5b4a\n",
	})
	r.user("git init -q; git add .; git commit -qm first")
	r.put(".env", dotEnv)
	r.start(rules("deny", "Read(vault/**)"), guard.Options{Mode: protocol.ModeBypass, Secrets: []string{"key-in-use-123456"}})
	secrets := []string{"k3y-9f8e7d6c5b4a", "pw0rd-x81q", "old-key-00112233", "CANARY-55aa77cc", "wJalrXUtnFEMI", "key-in-use-123456", "fresh-5566778899"}
	for _, line := range []string{"git show HEAD:.env", "sh load.sh", "grep -r = . --exclude-dir=.git", "git diff", "printf 'TOKEN=fresh-%s\n' 5566778899 > .env.new; grep -r TOKEN ."} {
		text := r.bash(line)
		has(t, text, "[masked:")
		lacks(t, text, secrets...)
	}
	has(t, r.bash("sh load.sh"), "PORT=3000\nHOST=localhost\nAPI_KEY=[masked:API_KEY]\nDATABASE_URL=postgres://app:[masked:DATABASE_URL]@localhost/app")
	has(t, r.call("Read", "file_path", "copy.txt"), "key: [masked:API_KEY]")

	has(t, r.call("Write", "file_path", "copy.txt", "content", "key: [masked:API_KEY]\nmore\n"), "rewritten")
	has(t, r.call("Write", "file_path", "other.txt", "content", "key: [masked:API_KEY]\n"), "only stands in for a secret")
	has(t, r.bash("echo 'key: [masked:API_KEY]' > copy.txt"), "only stands in for a secret")
	has(t, r.text("copy.txt"), "key: k3y-9f8e7d6c5b4a\nmore")
	r.expectCall("run", "Write", "file_path", "doc.md", "content", "A mask looks like [masked:NAME].")

	r.start("", guard.Options{Mode: protocol.ModeBypass})
	lacks(t, r.bash("git log -p"), "old-key-00112233")
}

func TestAValueThatBreaksOffIsMasked(t *testing.T) {
	const start = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9"
	r := newRig(t, map[string]string{".env": "TOKEN=" + start + ".dGhlIHJlYWwgb25lIDEyMw\n", "fixture.txt": start + ".bWFkZSB1cA\n"})
	r.start("", guard.Options{Allow: []string{"Bash"}})
	has(t, r.bash("grep -rh TOKEN . | cut -c1-50"), "TOKEN=[masked:TOKEN]")
	has(t, r.bash("cat fixture.txt"), start+".bWFkZSB1cA")
}

func TestACopyOfASecretIsNoExample(t *testing.T) {
	r := newRig(t, map[string]string{
		".env": dotEnv + "CLOUD=sk-0123456789abcdefghij\n", "make.sh": "cp .env .env.example\n",
		"web/.env.example": "SECRET_KEY=only-for-development\n", "web/.env": "SECRET_KEY=only-for-development\n",
	})
	r.start("", guard.Options{Allow: []string{"Bash"}})
	has(t, r.bash("cat web/.env.example"), "only-for-development")
	r.bash("sh make.sh")
	lacks(t, r.call("Read", "file_path", ".env.example"), "k3y-9f8e7d6c5b4a", "pw0rd-x81q", "sk-0123456789")
	lacks(t, r.start("", guard.Options{}).call("Read", "file_path", ".env.example"), "sk-0123456789")
}

func TestASecretMadeDuringATurnIsMasked(t *testing.T) {
	r := newRig(t, smallProject()).start("", guard.Options{Allow: []string{"Bash"}})
	r.bash("ls")
	r.put("sub/.env", dotEnv)
	has(t, r.bash("grep -r API_KEY ."), "[masked:API_KEY]")
}

func TestADenyHoldsHoweverAccentsAreComposed(t *testing.T) {
	for onDisk, inRule := range map[string]string{"cafe\u0301": "caf\u00e9", "caf\u00e9": "cafe\u0301"} {
		r := newRig(t, map[string]string{onDisk + "/plan.txt": "merger\n"}).start(rules("deny", "Read(./"+inRule+"/**)"), guard.Options{})
		r.expectCall("deny", "Read", "file_path", onDisk+"/plan.txt")
		lacks(t, r.bash("grep -r merg ."), "merger")
	}
}

func TestDiffsAreScreenedWhateverTheirPrefixes(t *testing.T) {
	r := newRig(t, map[string]string{"private/the plan.txt": "merger\n", "séjour/plan.txt": "merger\n", ".env": "API_KEY=old-key-00112233\n", "open.txt": "lunch\n"})
	r.user("git init -q; git add .; git commit -qm first; rm .env; echo x | tee -a */*.txt open.txt")
	for _, line := range []string{"git diff", "git diff --no-prefix", "git -c diff.mnemonicPrefix=true diff"} {
		text := r.start(rules("deny", "Read(./private/**)", "Read(./séjour/**)"), guard.Options{Mode: protocol.ModeBypass}).bash(line + "; umask")
		has(t, text, "lunch")
		lacks(t, text, "merger", "old-key-00112233")
	}
}
