package confine

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"lathe/internal/guard/registry"
	"lathe/internal/guard/sandbox"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
)

// What a build needs of the home folder, by its path there. All else in it is out of view.
const (
	// toolchains are programs and libraries, which can only be read.
	toolchains = `.nvm .volta .fnm .bun .deno .yarn .npm-global .node_modules .pyenv .virtualenvs .rye .conda/envs .rustup .cargo/bin .cargo/env
		go/bin sdk .goenv .gvm .sdkman .jenv .jdks .gradle/jdks .rbenv .rvm .gem/ruby .asdf .ghcup .opam .dotnet .nix-profile
		.local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/fnm .local/share/pnpm
		.local/share/virtualenvs .local/share/gem .local/state/fnm_multishells .cache/pre-commit .cache/pypoetry/virtualenvs .cache/ms-playwright
		.cache/puppeteer .cache/Cypress .cache/node/corepack .cache/huggingface/hub .cache/torch .tool-versions .python-version .nvmrc`
	// toolchainVariables move them elsewhere, or name the user's own certificate authority.
	toolchainVariables = `GOROOT JAVA_HOME MAVEN_HOME M2_HOME RUSTUP_HOME PYENV_ROOT NVM_DIR VIRTUAL_ENV CONDA_PREFIX ASDF_DATA_DIR MISE_DATA_DIR
		VOLTA_HOME PNPM_HOME BUN_INSTALL SDKMAN_DIR DOTNET_ROOT ANDROID_HOME GEM_HOME
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO`
	// toolSettings, and those of the package managers, are shown with their secrets masked.
	toolSettings = ".m2/toolchains.xml .gradle/gradle.properties .config/mise/config.toml .config/git/attributes"
	// caches hold only what their tool fetches or builds again, and can be written.
	caches = `.npm/_cacache .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .nuget/packages .ivy2/cache .ccache .bun/install/cache .local/share/pnpm/store`
	// namedCaches are those under XDG_CACHE_HOME.
	namedCaches = "go-build golangci-lint staticcheck goimports gopls pip uv yarn pnpm node-gyp typescript deno ccache sccache zig bazel coursier composer"
	// scratch folders are empty at first, and take what tools write beside their caches.
	scratch = ".cache .npm .gradle .m2 .cargo .yarn/berry .local/state/pnpm .config/go/telemetry"
)

// home remembers the toolchains for one PATH, since finding them reads several folders.
type home struct {
	mu         sync.Mutex
	path       string
	toolchains []string
}

// furnish puts into the empty home folder what builds need.
func (c *Confiner) furnish(p *sandbox.Policy, home string, order Order) {
	getenv := order.Config.Getenv
	p.Visible = slices.Concat(p.Visible, c.toolchains(home, getenv, order.Command.Path), existingCaches(home, getenv))
	p.Scratch = inHome(home, scratch)
	if order.Command.Level == ReadOnly {
		p.Scratch = p.Scratch[:1] // each costs a mount, and what only looks needs no more
	}
	if general := getenv("XDG_CACHE_HOME"); filepath.IsAbs(general) {
		p.Scratch = append(p.Scratch, paths.Resolve(general))
	}
	own := order.Command.Repositories[0]
	if hooks := own.HooksPath(); filepath.IsAbs(hooks) && !paths.Within(home, hooks) {
		p.Visible = append(p.Visible, hooks)
	}
	for _, path := range slices.Concat(inHome(home, toolSettings), registry.User{Home: home}.SettingsFiles(), own.ConfigFiles(), []string{own.ExcludesFile()}) {
		path = filepath.Join(paths.Resolve(filepath.Dir(path)), filepath.Base(path))
		if !paths.Within(path, home) || paths.WithinAny(path, order.Command.Readable) || paths.Within(path, own.Common) {
			continue
		}
		if text, err := textfile.ReadText(path); err == nil {
			c.filter.Watch(path)
			p.Replaced[path] = []byte(c.filter.Mask(text))
			p.Visible = append(p.Visible, authorities(text, home)...)
		}
	}
	for _, path := range secret.InHome(home) { // a toolchain or a working folder may hold them
		if _, masked := p.Replaced[path]; !masked && !c.filter.IsOpen(path) && paths.WithinAny(path, p.Visible) && paths.Exists(path) {
			p.Denied = append(p.Denied, path)
		}
	}
}

// authorities gives the files of certificates that a tool's settings tell it to trust.
func authorities(settings, home string) (files []string) {
	for line := range strings.Lines(settings) {
		key, value, _ := strings.Cut(line, "=")
		if slices.Contains([]string{"cafile", "cert", "cainfo", "sslcainfo"}, strings.ToLower(strings.TrimSpace(key))) {
			path := strings.Replace(strings.Trim(value, " \t\r\n\"'"), "~/", home+"/", 1)
			if filepath.IsAbs(path) && !paths.IsDir(path) {
				files = append(files, filepath.Clean(path))
			}
		}
	}
	return files
}

func inHome(home, list string) (all []string) {
	for name := range strings.FieldsSeq(list) {
		all = append(all, filepath.Join(home, name))
	}
	return all
}

func (c *Confiner) toolchains(home string, getenv func(string) string, added []string) []string {
	c.home.mu.Lock()
	defer c.home.mu.Unlock()
	if path := strings.Join(append([]string{getenv("PATH")}, added...), ":"); c.home.toolchains == nil || c.home.path != path {
		c.home.path, c.home.toolchains = path, onPath(home, path)
	}
	found := slices.Concat(c.home.toolchains, slices.DeleteFunc(inHome(home, toolchains+onMac(libraryToolchains)), func(path string) bool { return !paths.Exists(path) }))
	for name := range strings.FieldsSeq(toolchainVariables) {
		found = append(found, getenv(name))
	}
	for _, path := range found {
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
			found = append(found, target)
		}
	}
	return paths.Outermost(slices.DeleteFunc(found, func(path string) bool { return !filepath.IsAbs(path) || paths.Within(home, path) }))
}

// onPath gives the installations that the programs on PATH belong to, those that links lead to included.
func onPath(home, path string) []string {
	found := []string{}
	for _, dir := range filepath.SplitList(path) {
		dir = filepath.Clean(dir)
		if !filepath.IsAbs(dir) || slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
			continue
		}
		found = append(found, installation(home, dir), installation(home, paths.Resolve(dir)))
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() != os.ModeSymlink {
				continue
			}
			program := paths.Resolve(filepath.Join(dir, entry.Name()))
			if filepath.Base(filepath.Dir(program)) == "bin" {
				program = installation(home, filepath.Dir(program))
			}
			found = append(found, program)
		}
	}
	return paths.Outermost(slices.DeleteFunc(found, func(path string) bool { return paths.Within(home, path) || path == "/usr" }))
}

// installation gives the folder above a "bin", where its libraries are, unless that holds other things too.
func installation(home, dir string) string {
	parent := filepath.Dir(dir)
	shared := paths.Within(home, parent) || parent == "/tmp" || slices.Contains(inHome(home, ".local .cargo .config .docker go"), parent)
	if name := filepath.Base(dir); shared || name != "bin" && name != "sbin" && name != "shims" {
		return dir
	}
	return parent
}

func generalCache(home string, getenv func(string) string) string {
	return cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
}

func cacheFolders(home string, getenv func(string) string) []string {
	return slices.Concat(inHome(home, caches+onMac(libraryCaches)), inHome(generalCache(home, getenv), namedCaches), cargoCaches(home, getenv), goCaches(home, getenv),
		[]string{getenv("CARGO_TARGET_DIR"), getenv("CCACHE_DIR")})
}

func cargoCaches(home string, getenv func(string) string) []string {
	return inHome(cmp.Or(getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), "registry git")
}

func goCaches(home string, getenv func(string) string) []string {
	gopath, _, _ := strings.Cut(cmp.Or(getenv("GOPATH"), filepath.Join(home, "go")), ":")
	return []string{cmp.Or(getenv("GOMODCACHE"), gopath+"/pkg/mod"), gopath + "/pkg/sumdb", goBuildCache(home, getenv)}
}

func goBuildCache(home string, getenv func(string) string) string {
	return cmp.Or(getenv("GOCACHE"), onMac(home+"/Library/Caches/go-build"), generalCache(home, getenv)+"/go-build")
}

func existingCaches(home string, getenv func(string) string) []string {
	return slices.DeleteFunc(cacheFolders(home, getenv), func(path string) bool { return !filepath.IsAbs(path) || !paths.IsDir(path) })
}

// makeCaches makes those that the line's programs cannot make in the sandbox, or would fill afresh in each conversation.
func makeCaches(programs []string, home string, getenv func(string) string) {
	needed := []string{getenv("GOCACHE"), getenv("CARGO_TARGET_DIR")}
	if _, err := exec.LookPath("go"); err == nil {
		needed = append(needed, goBuildCache(home, getenv))
	}
	for _, program := range programs {
		switch program {
		case "go":
			needed = append(needed, goCaches(home, getenv)...)
		case "cargo":
			needed = append(needed, cargoCaches(home, getenv)...)
		case "npm", "npx":
			needed = append(needed, inHome(home, ".npm/_cacache")...)
		case "pnpm":
			needed = append(needed, inHome(home, cmp.Or(onMac("Library/pnpm/store Library/Caches/pnpm"), ".local/share/pnpm/store"))...)
		case "yarn":
			needed = append(needed, cmp.Or(onMac(home+"/Library/Caches/Yarn"), generalCache(home, getenv)+"/yarn"))
		case "pip":
			needed = append(needed, cmp.Or(onMac(home+"/Library/Caches/pip"), generalCache(home, getenv)+"/pip"))
		case "uv":
			needed = append(needed, inHome(generalCache(home, getenv), program)...)
		case "mvn", "mvnw":
			needed = append(needed, inHome(home, ".m2/repository .m2/wrapper")...)
		case "gradle", "gradlew":
			needed = append(needed, inHome(home, ".gradle/caches .gradle/wrapper")...)
		}
	}
	for _, dir := range needed {
		if filepath.IsAbs(dir) {
			_ = os.MkdirAll(dir, 0o755) // the tool itself says so if it cannot do without
		}
	}
}

// buildCaches gives the caches to open for writing.
func buildCaches(writable []string, home string, getenv func(string) string) (found []string) {
	for _, path := range existingCaches(home, getenv) {
		// One that is writable already could have been made a link to anywhere.
		path = filepath.Clean(path)
		if !paths.WithinAny(path, writable) {
			found = append(found, path, paths.Resolve(path))
		}
	}
	return slices.Compact(found)
}
