// Package registry knows package managers and build tools: what they download from, and where users say otherwise.
package registry

import (
	"net"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// Ecosystem is a family of tools that share registries. Each field is a list of words, and paths start in the home folder.
type Ecosystem struct {
	programs string
	// hosts are the public registries.
	hosts string
	// variables and files are where a user names a mirror. A plus stands for a space, and ~/Library is macOS's.
	variables, files string
}

var ecosystems = [...]Ecosystem{
	{
		programs:  "npm npx pnpm pnpx yarn bun bunx corepack deno",
		hosts:     "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io",
		variables: "npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY BUN_CONFIG_REGISTRY",
		files:     ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc Library/Preferences/pnpm/rc",
	},
	{
		programs:  "pip pip3 pipx uv uvx poetry pdm pipenv hatch tox nox pip-compile pip-sync build pre-commit",
		hosts:     "pypi.org files.pythonhosted.org",
		variables: "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL",
		files:     ".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml /etc/pip.conf Library/Application+Support/pip/pip.conf",
	},
	{programs: "go golangci-lint", hosts: "proxy.golang.org sum.golang.org", variables: "GOPROXY GOSUMDB", files: ".config/go/env Library/Application+Support/go/env"},
	{programs: "cargo", hosts: "index.crates.io static.crates.io crates.io", files: ".cargo/config .cargo/config.toml"},
	{
		programs: "mvn mvnw", hosts: "repo.maven.apache.org repo1.maven.org",
		variables: "MVNW_REPOURL", files: ".m2/settings.xml",
	},
	{
		programs: "gradle gradlew", hosts: "plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org",
		files: ".gradle/init.gradle .gradle/init.gradle.kts .gradle/init.d/*",
	},
	{programs: "bundle gem", hosts: "rubygems.org index.rubygems.org", files: ".gemrc .bundle/config"},
	{programs: "composer", hosts: "repo.packagist.org"},
	{programs: "dotnet", hosts: "api.nuget.org"},
	{programs: "make gmake just task cmake ninja meson bazel sbt"},
}

// Of gives the ecosystem of a program, or nil.
func Of(program string) *Ecosystem {
	for i := range ecosystems {
		if slices.Contains(strings.Fields(ecosystems[i].programs), program) {
			return &ecosystems[i]
		}
	}
	return nil
}

// IsPublic reports whether a host is one of the usual registries. One build often uses those of several ecosystems.
func IsPublic(host string) bool {
	return slices.ContainsFunc(ecosystems[:], func(e Ecosystem) bool { return slices.Contains(strings.Fields(e.hosts), host) })
}

// User is where the user's own settings are. A project's are never read, since a command could have written them.
type User struct {
	Home   string
	Getenv func(string) string
}

func (u User) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Home, name)
}

// SettingsFiles lists those of every ecosystem.
func (u User) SettingsFiles() (files []string) {
	for i := range ecosystems {
		files = append(files, u.files(&ecosystems[i])...)
	}
	return files
}

func (u User) files(e *Ecosystem) (files []string) {
	for pattern := range strings.FieldsSeq(e.files) {
		if strings.HasPrefix(pattern, "Library/") && runtime.GOOS != "darwin" {
			continue
		}
		pattern = strings.ReplaceAll(pattern, "+", " ")
		if strings.Contains(pattern, "*") {
			matches, _ := filepath.Glob(u.path(pattern))
			files = append(files, matches...)
		} else {
			files = append(files, u.path(pattern))
		}
	}
	return files
}

// Settings is all that the user has set for an ecosystem, as one text.
func (u User) Settings(e *Ecosystem) string {
	var all strings.Builder
	for name := range strings.FieldsSeq(e.variables) {
		all.WriteString(u.Getenv(name) + "\n")
	}
	for _, path := range u.files(e) {
		text, _ := textfile.ReadText(path)
		all.WriteString(text + "\n")
	}
	return all.String()
}

// HasMirror reports whether the user's settings name a host and port.
func (u User) HasMirror(host, port string) bool {
	return slices.ContainsFunc(ecosystems[:], func(e Ecosystem) bool {
		return slices.Contains(Mirrors(u.Settings(&e)), net.JoinHostPort(host, port))
	})
}

var (
	// inert are comments, XML's own addresses, and the settings that name a proxy.
	inert = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*(?:#|;|//\s|(?:https?[-_]?)?[pP]roxy\b).*|(?s:<!--.*?-->)|<settings[^>]*>`)
	})
	addresses = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^\s"'<>,|]+`) })
)

// Mirrors finds the addresses in settings, whatever their format, as hosts with ports. The public registries are left out.
func Mirrors(settings string) (found []string) {
	for _, text := range addresses().FindAllString(inert().ReplaceAllString(settings, ""), -1) {
		address, err := url.Parse(text)
		if err != nil {
			continue
		}
		host := strings.ToLower(address.Hostname())
		port := address.Port()
		if net.ParseIP(host).IsLoopback() {
			host = "localhost"
		}
		if port == "" {
			port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
		}
		if !IsPublic(host) {
			found = append(found, net.JoinHostPort(host, port))
		}
	}
	return found
}
