package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

// homes are kinds of file, each with a place for a secret. Those in code take only what a program generated.
var homes = map[string]string{
	"application.yml": "spring:\n  datasource:\n    username: app\n    password: %s\n", "application.properties": "db.user=app\ndb.password=%s\n",
	"docker-compose.yml": "services:\n  db:\n    environment:\n      - POSTGRES_PASSWORD=%s\n", "compose.yaml": "environment:\n  MYSQL_ROOT_PASSWORD: \"%s\"\n",
	"deployment.yaml": "env:\n  - name: DB_PASSWORD\n    value: %s\n", "appsettings.json": "{\n  \"Smtp\": {\"Password\": \"%s\", \"Port\": 25}\n}\n",
	"config.json": `{"db":{"host":"h","password":"%s"}}`, "config.toml": "[database]\npassword = '%s' # rotated yearly\n", "php.ini": "[db]\r\ndb_pass = %s\r\n",
	"my.cnf": "[client]\npassword=%s\n", "redis.conf": "port 6379\nrequirepass %s\n", "server.xml": "<Resource username=\"a\" password=\"%s\"/>\n",
	"pom.xml": "<server>\n  <password>%s</password>\n</server>\n", "Web.config": "<add key=\"SmtpPassword\" value=\"%s\" />\n",
	"terraform.tfstate": strings.Repeat(" ", maxKeyFile) + `{"attributes": {"master_password": "%s"}}`, "prod.tfvars": "db_password = \"%s\"\n",
	"Dockerfile": "FROM scratch\nENV ADMIN_PASSWORD=%s\n", "app.service": "[Service]\nEnvironment=\"CLIENT_SECRET=%s\"\n", "deploy.sh": "export PGPASSWORD=%s\n",
	"values.yaml": "auth:\n  password: |-\n    %s\n", "Dockerfile.dev": "ENV DB_PASSWORD %s\n", "code/init.sql": "CREATE USER a WITH PASSWORD '%s';\n",
	"Makefile": "ADMIN_PASSWORD=%s\n", "ci.yml": "with:\n  client-secret: '%s'\n", "database.yml": "production:\n  url: postgres://app:%s@db/app\n",
	"README.md": "Connect with `redis://default:%s@cache:6379`.\n", "server.log": "dial amqp://svc:%s@mq failed\n",
	"backup.sh": "mysqldump -h db -u app -p%s shop | gzip\n", "push.sh": "sshpass -p '%s' scp a b:\n", "crontab": "0 3 * * * curl -s -u admin:%s https://ci/job\n",
	"cache.sh": "redis-cli -h cache \\\n  -a %s ping\n", "code/login.sh": "helm registry login r --password %s --insecure\n", "code/run.sh": "tool --api-key=%s run\n",
	"dump.sh":          "PGPASSWORD=%s pg_dump shop\n",
	"code/settings.py": "SECRET_KEY = '%s'\n", "code/client.js": "const client = connect({ apiKey: \"%s\" })\n", "code/main.go": "\tauthToken := \"%s\"\n",
	"code/wp-config.php": "define('DB_PASSWORD', '%s');\n", "code/book.ipynb": `"source": ["api_key = \"%s\"\n"]`, "code/call.http": "Authorization: Bearer %s\n",
}

type forger struct{ *rand.Rand }

func newForger(seed uint64) forger { return forger{rand.New(rand.NewPCG(seed, 0))} }

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func (f forger) text(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[f.IntN(len(alphabet))]
	}
	return string(out)
}

func (f forger) secret(generatedOnly bool) string {
	made := []string{
		f.text(alphanumeric, 24+f.IntN(40)), f.text("0123456789abcdef", 32), "ghp_" + f.text(alphanumeric, 36), "sk-" + f.text(alphanumeric, 48),
		"eyJ" + f.text(alphanumeric, 30) + ".eyJ" + f.text(alphanumeric, 60) + "." + f.text(alphanumeric, 43),
	}
	words := strings.Fields("winter mango falcon harbour violet")
	word := func() string { return words[f.IntN(len(words))] }
	if !generatedOnly {
		made = append(made, word()+word(), word()+"_"+word(), word()+f.text("0123456789", 4), "W"+word()+f.text("0123456789", 2)+"!", f.text(alphanumeric, 10)+"7")
	}
	return made[f.IntN(len(made))]
}

func (f forger) privateKey() (pem string, lines []string) {
	body := base64.StdEncoding.EncodeToString([]byte(f.text(alphanumeric, 160+f.IntN(900))))
	for ; body != ""; body = body[min(64, len(body)):] {
		lines = append(lines, body[:min(64, len(body))])
	}
	return "-----BEGIN PRIVATE KEY-----\n" + strings.Join(lines, "\n") + "\n-----END PRIVATE KEY-----\n", lines
}

// numbered is a text as Read shows it.
func numbered(text string) (out string) {
	for i, line := range strings.Split(text, "\n") {
		out += fmt.Sprint(i+1, "\t", line, "\n")
	}
	return out
}

// No secret is shown, and writing back what was shown gives the same file.
func TestGeneratedSecretsAreMaskedAndRestored(t *testing.T) {
	dir := t.TempDir()
	check := func(name, text string, secrets ...string) {
		var f Filter
		path := filepath.Join(dir, filepath.Base(name))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		f.Watch(path)
		for _, secret := range secrets {
			if shown := f.Mask(numbered(text)); strings.Contains(shown, secret) {
				t.Errorf("%s leaks %s: %s", name, secret, strings.TrimSpace(shown[max(0, len(shown)-200):]))
			}
		}
		if back, err := f.Restore(text, "# edited\n"+f.Mask(text)); err != nil || back != "# edited\n"+text {
			t.Errorf("%s was not restored: %v", name, err)
		}
		if _, err := f.Restore("", f.Mask(text)); err == nil {
			t.Errorf("a mask of %s was taken into another file", name)
		}
	}
	for seed := range uint64(20) {
		for name, template := range homes {
			secret := newForger(seed*1_000_000 + uint64(len(name)*1000+len(template))).secret(strings.HasPrefix(name, "code/"))
			check(name, fmt.Sprintf(template, secret), secret)
		}
		pem, lines := newForger(seed).privateKey()
		check("deploy_key", pem, lines...)
		check("account.js", fmt.Sprintf("const key = %q", pem), lines...)
	}
}

func TestMasksKeepTheirOwnValuesWhenLinesMove(t *testing.T) {
	var f Filter
	path := filepath.Join(t.TempDir(), "database.yml")
	const first, second = "test:\n  password: winter\n", "production:\n  password: mango\n"
	if err := os.WriteFile(path, []byte(first+second), 0o600); err != nil {
		t.Fatal(err)
	}
	f.Watch(path)
	if got, err := f.Restore(first+second, f.Mask(second)+f.Mask(first)); err != nil || got != second+first {
		t.Errorf("%q, %v", got, err)
	}
	if got, err := f.Restore(first+second, "test:\n  password: [masked:password]\n"); err == nil {
		t.Errorf("a mask that says of neither value took its place: %q", got)
	}
	if got, err := f.Restore(first+second, strings.Replace(f.Mask(first), "password:", "echo", 1)); err == nil {
		t.Errorf("a mask left its key: %q", got)
	}
}

// BenchmarkSource masks every text file under the folders that LATHE_CORPUS lists, and counts the lines that change. With -v it shows them.
func BenchmarkSource(b *testing.B) {
	var texts []string
	var size, lines, masked int
	for _, root := range filepath.SplitList(os.Getenv("LATHE_CORPUS")) {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" || entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			var f Filter
			text := read(path, 1<<20)
			f.Learn(path, text)
			shown := f.Mask(text)
			texts, size, lines = append(texts, text), size+len(text), lines+strings.Count(text, "\n")
			for line := range strings.Lines(shown) {
				if shown != text && strings.Contains(line, maskOpen) {
					masked++
					if testing.Verbose() {
						fmt.Printf("%s: %.160s\n", path, strings.TrimSpace(line[max(0, strings.Index(line, maskOpen)-60):]))
					}
				}
			}
			return nil
		})
	}
	if size == 0 {
		b.Skip("LATHE_CORPUS names no folder")
	}
	var f Filter
	f.Add("API_KEY", "a-key-that-is-in-use")
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, text := range texts {
			f.Mask(text)
		}
	}
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(masked), "masked-lines")
}

func TestManyValuesOfOneKeyNeverShareAMask(t *testing.T) {
	var found []credential
	for i := range 2000 {
		found = append(found, credential{label: "password", text: fmt.Sprint("value", i)})
	}
	labels := map[string]bool{}
	for _, c := range tellApart("accounts.yml", found) {
		labels[c.label] = true
	}
	if len(labels) != len(found) {
		t.Errorf("%d values have %d masks", len(found), len(labels))
	}
}

func TestAKnownValueIsMaskedWhereAProgramHasEncodedIt(t *testing.T) {
	for seed := range uint64(200) {
		forge := newForger(seed)
		secret := forge.secret(true)
		file := "NAME=" + forge.text(alphanumeric[:26], forge.IntN(9)) + strings.Repeat("\nPORT=3000", forge.IntN(12)) + "\nAPI_KEY=" + secret + "\n"
		var f Filter
		f.Learn("/p/.env", file)
		for name, encode := range map[string]func([]byte) string{
			"base64": base64.StdEncoding.EncodeToString, "base64url": base64.RawURLEncoding.EncodeToString, "hex": hex.EncodeToString,
		} {
			width := []int{60, 64, 76, 10_000}[forge.IntN(4)]
			shown := func(plain string) (before, after string) {
				lines := regexp.MustCompile(fmt.Sprintf(".{1,%d}", min(width, 1000))).FindAllString(encode([]byte(plain)), -1)
				before = "data: " + strings.Join(lines, "\n") + "\n[exit code 0]"
				return before, f.Mask(before)
			}
			if before, after := shown(file); !regexp.MustCompile(`^data: (\[masked:API_KEY]\n)+\[exit code 0]$`).MatchString(after) {
				t.Errorf("seed %d, %s: %q became %q", seed, name, before, after)
			}
			if before, after := shown(strings.Repeat("nothing to hide ", 20)); after != before {
				t.Errorf("seed %d, %s: %q became %q", seed, name, before, after)
			}
		}
	}
}

func TestOptionsThatHoldNoPasswordAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"mysql -u root -p shop", "mysql -P3306 -p$PASS", "mkdir -p build2024/out", "docker run -p 8080:80 mysql", "curl -u user:password https://x",
		"curl -u \"$USER:$TOKEN\" https://x", "Use --password instead of -p.", "--token TOKEN  the token", "--password-file secrets1.txt", "mysql | sort -u names2",
		"mysql -e 'x'\nssh -p2222abc host", "redis-cli -a <password> ping", "PASSWORD=$1 run",
	} {
		if got := new(Filter).Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
