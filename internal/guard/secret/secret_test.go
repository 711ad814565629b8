package secret

import (
	"os"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
)

func TestWhatIsMasked(t *testing.T) {
	for _, c := range []struct{ file, content, masked, left string }{
		{".env", "PORT=3000\nHOST=localhost\nDEBUG=true\nAPP_NAME=my-service-name\nMAX_TOKENS=4096\nAUTH_URL=http://localhost:3000/auth\nKEY_FILE=./keys/server.pem\n" +
			"MODEL=claude-sonnet-4-5-20250929\nDB_PASSWORD=postgres\nTOKEN_TTL=86400000\nSECRET=${OTHER}\nAPI_KEY=your-key-here\nPASSWORD=",
			"", "3000 localhost true my-service-name 4096 http://localhost:3000/auth ./keys/server.pem claude-sonnet-4-5-20250929 postgres 86400000 ${OTHER} your-key-here"},
		{".env", "\uFEFFexport DB_PASS='p@ss#w0rd' # live\r\nTOKEN = \"ab12cd34\"\r\n# OLD_SECRET=retired-99\nSESSION_SECRET=correcthorsebattery # note",
			"p@ss#w0rd ab12cd34 retired-99 correcthorsebattery", "live note"},
		{".env", "STRIPE=sk_live_abc123def456\nBLOB=9f86d081884c7d659a2feaa0c55ad015\nREDIS=redis://:p%40ss12345@cache:6379\nSLACK_WEBHOOK_URL=https://hooks.example.com/T0/B0/x",
			"sk_live_abc123def456 9f86d081884c7d659a2feaa0c55ad015 p%40ss12345 p@ss12345 https://hooks.example.com/T0/B0/x", "cache:6379"},
		{".env", "DB_NAME=storefront\nDB_PASSWORD=storefront\nCACHE_KEY=user_profile", "DB_PASSWORD=storefront", "storefront user_profile"},
		{".env", "DB_PASSWORD=hunter\nURL=mysql://app:tiger@db/x", "DB_PASSWORD=hunter mysql://app:tiger@db/x", "hunter tiger"},
		{".env", `PRIVATE_KEY="-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----"`, "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "-----BEGIN"},
		{"id_rsa", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blbn/zaC1rZX/tdjEAAA+ABG5vbm/AAAAEbm9uZQ\nAAtzc2gtZW0yNTU==\n", "b3Blbn/zaC1rZX/tdjEAAA+ABG5vbm/AAAAEbm9uZQ AAtzc2gtZW0yNTU==", "OPENSSH"},
		{"settings.json", `{"env":{"ANTHROPIC_AUTH_TOKEN":"relay-0a1b2c","ANTHROPIC_BASE_URL":"https://relay.example.com"},"apiKeyHelper":"pass-show-key","h":{"Authorization":"Bearer tok-998877"}}`,
			"relay-0a1b2c tok-998877", "https://relay.example.com pass-show-key"},
		{".netrc", "machine example.com login me password n3trc-pw", "n3trc-pw", "example.com"},
		{".npmrc", "//registry.example.com/:_authToken=npm-0011223344\nsave-exact=true", "npm-0011223344", "save-exact"},
		{".pgpass", "db:5432:app:me:pg-pass-77", "pg-pass-77", "5432"},
		{".git-credentials", "https://me:gh-pass-77@example.com", "gh-pass-77", "example.com"},
		{"secrets.yaml", "db:\n  password: \"yaml-pw-1\"\n  host: database-primary", "yaml-pw-1", "database-primary"},
		{"denied.py", "token = fetch_token()\npassword = os.environ\ndef parse_base64_header():\n", "", "fetch_token() os.environ parse_base64_header"},
	} {
		var f Filter
		path := filepath.Join(t.TempDir(), c.file)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		f.Watch(path)
		for value := range strings.FieldsSeq(c.masked) {
			if got := f.Mask("é " + value); strings.Contains(got, value) || f.MaskIn(got) == "" || f.Mask(got) != got {
				t.Errorf("%s: %q became %q", c.file, value, got)
			}
		}
		if got := f.Mask(c.left); got != c.left {
			t.Errorf("%s: %q became %q", c.file, c.left, got)
		}
	}
}

func TestExamplesAndApprovedFilesArePublic(t *testing.T) {
	var f Filter
	f.Add("API_KEY", "in-use-12345")
	f.Learn("/p/.env", "A_KEY=shared-dev-1\nB_KEY=private-22\nC_KEY=in-use-12345")
	f.Learn("/p/.env.example", "A_KEY=shared-dev-1")
	const text = "shared-dev-1 private-22 in-use-12345"
	if got := f.Mask(text); got != "shared-dev-1 [masked:B_KEY] [masked:API_KEY]" {
		t.Error(got)
	}
	f.Open("/p/.env")
	if f.Mask(text) != "shared-dev-1 private-22 [masked:API_KEY]" {
		t.Error(f.Mask(text))
	}
}

func TestClassify(t *testing.T) {
	for kind, paths := range map[Kind]string{
		Always:  "/p/.env /p/.env.production /p/prod.env /p/.ENV /h/.ssh/deploy /h/.aws/credentials /p/a.p12",
		Example: "/p/.env.example /p/.env.local.sample /p/example.env",
		Maybe:   "/p/.npmrc /p/a.pem /p/.claude/settings.local.json",
		Plain:   "/p/env.go /p/.environment /h/.ssh/id_rsa.pub /h/.ssh/config /p/credentials.go /p/settings.json",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := Classify(path); got != kind {
				t.Errorf("%s: got %d, want %d", path, got, kind)
			}
		}
	}
}
