// Package secret knows credentials by their shape and by the files that hold
// them, and keeps them out of what tools return.
package secret

import (
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Kind is what a file's name says of its content.
type Kind int

// The kinds of file.
const (
	Plain   Kind = iota
	Example      // a template such as .env.example, whose values are public
	Maybe        // secret if it holds a credential, as .npmrc may
	Always       // secret by its name alone
)

const (
	// maxFile is the largest file whose values are learned.
	maxFile = 16 << 20
	// maxKeyFile is the largest that may be withheld for what it holds. A larger one is mostly other things.
	maxKeyFile = 256 << 10
)

// Classify judges a path by its name.
func Classify(path string) Kind {
	dir, name := filepath.Split(strings.ToLower(path))
	ext := filepath.Ext(name)
	if name == ".env" || ext == ".env" || len(name) > 4 && name[:4] == ".env" && strings.ContainsAny(name[4:5], ".-_~") {
		for _, word := range [...]string{"example", "sample", "template", ".dist", "default", "schema", ".tpl"} {
			if strings.Contains(name, word) {
				return Example
			}
		}
		return Always
	}
	switch filepath.Base(dir) + "/" + name {
	case ".aws/credentials", ".docker/config.json", ".kube/config", "gh/hosts.yml", "github cli/hosts.yml", ".codex/auth.json", ".gemini/oauth_creds.json":
		return Always
	case ".claude/settings.json", ".claude/settings.local.json", ".git/config", ".codex/config.toml", ".m2/settings.xml":
		return Maybe
	}
	switch name {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", ".netrc", "_netrc", ".pgpass",
		".git-credentials", ".pypirc", ".htpasswd", ".vault-token", ".claude.json", ".credentials.json", ".dev.vars",
		"master.key", "credentials.json", "credentials.toml", "application_default_credentials.json":
		return Always
	case ".npmrc", ".yarnrc.yml", ".envrc", ".mcp.json", "credentials", "auth.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml":
		return Maybe
	}
	switch ext {
	case ".p12", ".pfx", ".jks", ".keystore", ".ppk":
		return Always
	case ".pem", ".key", ".p8", ".tfvars", ".tfstate":
		return Maybe
	case ".json":
		if strings.Contains(name, "service") && strings.Contains(name, "account") || strings.HasPrefix(name, "client_secret") {
			return Maybe
		}
	}
	if strings.HasSuffix(dir, "/.ssh/") && ext != ".pub" && name != "config" && name != "authorized_keys" && !strings.HasPrefix(name, "known_hosts") {
		return Always
	}
	return Plain
}

// IsConfig reports whether a file's name says that it is written in a syntax for configuration.
func IsConfig(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if strings.Contains(name, "lock") {
		return false
	}
	switch filepath.Ext(name) {
	case ".yml", ".yaml", ".json", ".toml", ".ini", ".properties", ".conf", ".cfg", ".cnf", ".config", ".xml", ".tfstate", ".tfvars", ".service", ".gitconfig":
		return true
	}
	return strings.HasPrefix(name, "dockerfile") || name == "config"
}

// Holds reports whether the file at path is secret.
func Holds(path string) bool {
	switch Classify(path) {
	case Always:
		info, err := os.Stat(path) // a Python environment is often a folder named .env
		return err == nil && !info.IsDir()
	case Maybe:
		return slices.ContainsFunc(extract(path, read(path, maxKeyFile)), func(c credential) bool { return !c.keyed || filepath.Ext(path) != ".json" })
	default:
		return false
	}
}

// InHome lists the places in a home folder where programs keep credentials.
func InHome(home string) []string {
	var paths []string
	for name := range strings.FieldsSeq(`.env .netrc .pgpass .git-credentials .pypirc .npmrc .vault-token .claude.json
		.aws/credentials .docker/config.json .kube/config .config/gh/hosts.yml .cargo/credentials.toml .codex/auth.json
		.config/gcloud/application_default_credentials.json .local/share/opencode/auth.json`) {
		paths = append(paths, filepath.Join(home, name))
	}
	keys, _ := os.ReadDir(filepath.Join(home, ".ssh"))
	for _, key := range keys {
		if path := filepath.Join(home, ".ssh", key.Name()); Classify(path) == Always {
			paths = append(paths, path)
		}
	}
	return paths
}

// read gives the text of a regular file within the limit, and nothing for any other.
func read(path string, limit int64) string {
	data, _, err := textfile.Read(path, limit)
	if err != nil {
		return ""
	}
	text, _ := textfile.Encoding{}.Text(data) // a binary file has none
	return string(text)
}
