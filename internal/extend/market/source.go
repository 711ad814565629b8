package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"lathe/internal/config/plugin"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/network"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/proc"
	"lathe/internal/sys/textfile"
)

// source says where a plugin or a marketplace can be had, as a marketplace's entry does.
type source struct {
	// Kind is "directory", "file", "github", "git", "url", "git-subdir", "npm" or "archive".
	Kind string `json:"source"`
	Repo string `json:"repo,omitempty"`
	URL  string `json:"url,omitempty"`
	// Path is a folder on this machine or, for git, in the repository.
	Path string `json:"path,omitempty"`
	Ref  string `json:"ref,omitempty"`
	SHA  string `json:"sha,omitempty"`

	Package  string `json:"package,omitempty"`
	Version  string `json:"version,omitempty"`
	Registry string `json:"registry,omitempty"`
	SHA256   string `json:"sha256,omitempty"`
}

// parseSource reads what a user types: a path, OWNER/REPO, a URL with an optional #REF, or npm:PACKAGE[@VERSION].
func parseSource(typed string) (s source, ok bool) {
	address, ref, _ := strings.Cut(typed, "#")
	switch spec, isNPM := strings.CutPrefix(typed, "npm:"); {
	case isNPM:
		if at := strings.LastIndexByte(spec, '@'); at > 0 {
			return source{Kind: "npm", Package: spec[:at], Version: spec[at+1:]}, true
		}
		return source{Kind: "npm", Package: spec}, true
	case strings.HasSuffix(typed, ".zip") && strings.Contains(typed, "://"):
		return source{Kind: "archive", URL: typed}, true
	case strings.Contains(address, ":") && filepath.Volume(typed) == "" && !paths.Exists(typed):
		return source{Kind: "url", URL: address, Ref: ref}, true
	case paths.Exists(typed), strings.HasPrefix(typed, "."), filepath.IsAbs(typed):
		path, err := filepath.Abs(typed)
		return source{Kind: "directory", Path: path}, err == nil
	default:
		repo, pinned, _ := strings.Cut(address, "@")
		return source{Kind: "github", Repo: repo, Ref: cmp.Or(ref, pinned)}, strings.Count(repo, "/") == 1
	}
}

func (s source) isFolder() bool { return s.Kind == "directory" || s.Kind == "file" }

// isLocal reports whether it is on this machine, however it is written.
func (s source) isLocal() bool { return s.isFolder() || s.Kind != "npm" && s.host() == "" }

// address is the URL to fetch.
func (s source) address() string {
	if repo := cmp.Or(s.Repo, s.URL); regexp.MustCompile(`^\w[\w.-]*/[\w.-]+$`).MatchString(repo) {
		return "https://github.com/" + strings.TrimSuffix(repo, ".git") + ".git"
	}
	return s.URL
}

func (s source) host() string {
	if u, err := url.Parse(s.address()); err == nil && strings.Contains(s.address(), "://") {
		if u.Scheme == "file" {
			return ""
		}
		return u.Hostname()
	}
	host, _, isSSH := strings.Cut(s.address(), ":")
	if !isSSH || strings.Contains(host, "/") {
		return ""
	}
	return host[strings.LastIndexByte(host, '@')+1:]
}

// String names it without any credentials, and in the same way however a repository is written.
func (s source) String() string {
	switch {
	case s.isFolder():
		return s.Path
	case s.Kind == "npm":
		return strings.TrimSuffix("npm:"+s.Package+"@"+s.Version, "@")
	}
	address := s.address()
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		address = u.Host + u.Path
	} else if s.host() != "" {
		address = s.host() + "/" + address[strings.IndexByte(address, ':')+1:]
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git")+"#"+s.Ref, "#")
}

// fetchTime bounds one download.
const fetchTime = 5 * time.Minute

// fetch puts a plugin's source in an empty folder, and gives its top there, and its commit or digest if it has one.
func (m *Manager) fetch(ctx context.Context, s source, into string) (top, pin string, err error) {
	switch s.Kind {
	case "directory":
		if paths.IsDir(s.Path) {
			return s.Path, "", nil
		}
		return unzip(s.Path, into, "")
	case "github", "git", "url", "git-subdir":
		if pin, err = m.clone(ctx, s, into); err != nil {
			return "", "", err
		}
		top, err = inside(into, s.Path)
		return top, pin, err
	case "npm":
		top, err = m.npmPack(ctx, s, into)
		return top, "", err
	case "archive":
		archive := filepath.Join(into, "download")
		if err := m.download(ctx, s.URL, archive); err != nil {
			return "", "", err
		}
		return unzip(archive, filepath.Join(into, "files"), s.SHA256)
	default:
		return "", "", fmt.Errorf("lathe does not install from a source of the kind %q, only from a folder, git, npm or a zip file", s.Kind)
	}
}

// fetchMarketplace is fetch for a marketplace, which may also be one JSON file at a URL.
func (m *Manager) fetchMarketplace(ctx context.Context, s source, into string) (location string, err error) {
	if s.Kind == "url" && strings.HasSuffix(s.URL, ".json") {
		location = filepath.Join(into, filepath.Base(plugin.MarketplaceFile))
		return location, m.download(ctx, s.URL, location)
	}
	location, _, err = m.fetch(ctx, s, into)
	return location, err
}

// inside gives a path in a folder, unless it leads out of that.
func inside(folder, relative string) (string, error) {
	path := paths.Resolve(filepath.Join(folder, relative))
	if !filepath.IsLocal(cmp.Or(relative, ".")) || !paths.Within(path, paths.Resolve(folder)) {
		return "", fmt.Errorf("the path %s leads out of its repository", relative)
	}
	return path, nil
}

func (m *Manager) run(ctx context.Context, dir string, limit time.Duration, argv ...string) (string, error) {
	env := []string{"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "GIT_LFS_SKIP_SMUDGE=1"}
	// One of these, as in a git hook, would turn git on the user's own repository.
	redirects := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	}
	out, err := m.Supervisor.Run(ctx, proc.Command{Argv: argv, Dir: dir, Env: env, Withhold: redirects}, limit)
	if err == nil && out.Code != 0 {
		err = errors.New(textfile.Tail(strings.TrimSpace(string(out.Stderr)), 500))
	}
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", argv[0], err)
	}
	return strings.TrimSpace(string(out.Stdout)), nil
}

// clone checks out one commit, with no history, no submodules and no hooks.
func (m *Manager) clone(ctx context.Context, s source, into string) (commit string, err error) {
	git := func(args ...string) {
		if err == nil {
			commit, err = m.run(ctx, into, fetchTime, append([]string{"git", "-c", "core.hooksPath=/dev/null"}, args...)...)
		}
	}
	git("init", "-q")
	git("fetch", "-q", "--depth=1", "--", s.address(), cmp.Or(s.SHA, s.Ref, "HEAD"))
	git("checkout", "-q", "--detach", "FETCH_HEAD")
	git("rev-parse", "HEAD")
	if err == nil && s.SHA != "" && !strings.EqualFold(commit, s.SHA) {
		err = fmt.Errorf("it is at %s, and not at the pinned %s", commit, s.SHA)
	}
	if err != nil {
		return "", fmt.Errorf("fetch %s: %w", s, err)
	}
	return commit, nil
}

// npmPack has npm fetch a package from a registry, and runs none of its scripts.
func (m *Manager) npmPack(ctx context.Context, s source, into string) (top string, err error) {
	// npm also takes paths and URLs here, and builds what it finds there.
	isName := regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*$`).MatchString(s.Package)
	if !isName || !regexp.MustCompile(`^([\w^~<>=*][\w.^~<>=*+| -]*)?$`).MatchString(s.Version) {
		return "", fmt.Errorf("%s is not the name and version of a package", s)
	}
	argv := []string{"npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination=" + into}
	if s.Registry != "" {
		argv = append(argv, "--registry="+s.Registry)
	}
	name, err := m.run(ctx, into, fetchTime, append(argv, "--", s.Package+"@"+cmp.Or(s.Version, "latest"))...)
	if err != nil {
		return "", err
	}
	return untar(filepath.Join(into, filepath.Base(name)), filepath.Join(into, "files"))
}

func (m *Manager) download(ctx context.Context, address, path string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	secure := func(r *http.Request, earlier []*http.Request) error {
		if host := r.URL.Hostname(); r.URL.Scheme != "https" && host != "localhost" && host != "127.0.0.1" || len(earlier) > 10 {
			return fmt.Errorf("%s is not an https URL, or redirects too often", r.URL.Redacted())
		}
		return nil
	}
	transport, err := network.Transport(m.Settings.Getenv)
	if err := cmp.Or(err, secure(request, nil)); err != nil {
		return err
	}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport, CheckRedirect: secure}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(response.Body, mostBytes+1))
	if n > mostBytes {
		err = errTooLarge
	}
	return errors.Join(err, file.Close())
}
