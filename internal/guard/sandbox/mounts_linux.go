package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/tool"
)

// layout is the sandbox's file system, as mounts on top of a read-only view of the host's.
type layout struct {
	// disk says where a path's bytes are, which differs in a private copy.
	disk   func(path string) string
	mounts []mount
}

type mount struct {
	path string
	args []string
	// shows says that the host's files are there, and not others in their place.
	shows bool
}

func (l *layout) bind(option, path string) {
	l.mounts = append(l.mounts, mount{path, []string{option, l.disk(path), path}, true})
}

func (l *layout) cover(path string, args ...string) {
	l.mounts = append(l.mounts, mount{path, append(args, path), false})
}

// shows reports whether the host's file is in view. The innermost mount decides, and of equals the last.
func (l *layout) shows(path string) bool {
	innermost := mount{shows: true}
	for _, m := range l.mounts {
		if len(m.path) >= len(innermost.path) && paths.Within(path, m.path) {
			innermost = m
		}
	}
	return innermost.shows
}

// mounts gives bubblewrap's arguments. Folder is the sandbox's own.
func (p Policy) mounts(folder string, overrides bool) (argv []string, err error) {
	l := &layout{disk: (&tool.Workspace{Root: p.Root, Copy: p.Copy, Shared: p.Shared}).Disk}
	l.cover("/dev", "--dev")
	l.cover("/proc", "--proc")
	l.cover("/tmp", "--bind", cmp.Or(p.Temporary, filepath.Join(folder, "tmp")))
	for _, dir := range []string{"/var/tmp", "/run"} { // sockets live there
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			l.cover(dir, "--tmpfs")
		}
	}
	emptied := p.show(l)
	p.allowWriting(l)
	if err := p.substitute(l, folder); err != nil {
		return nil, err
	}
	slices.SortStableFunc(l.mounts, func(a, b mount) int { return len(a.path) - len(b.path) })
	if err := p.deny(l, filepath.Join(folder, "stand-ins"), overrides); err != nil {
		return nil, err
	}
	for _, m := range l.mounts {
		argv = append(argv, m.args...)
	}
	for _, dir := range emptied { // or a write there would seem to work, and be lost
		argv = append(argv, "--remount-ro", dir)
	}
	return argv, nil
}

// show goes from the outermost path inwards, and mounts only what changes the view.
func (p Policy) show(l *layout) (emptied []string) {
	all := slices.Concat(p.Emptied, p.Visible, []string{"/run/current-system"}) // NixOS keeps its programs there
	slices.Sort(all)
	for _, path := range slices.Compact(all) {
		empty := slices.Contains(p.Emptied, path) && !slices.Contains(p.Visible, path)
		switch {
		case empty && paths.IsDir(path) && (l.shows(path) || paths.WithinAny(path, []string{"/tmp"}) && !paths.WithinAny(path, emptied)):
			l.cover(path, "--tmpfs")
			emptied = append(emptied, path)
		case empty, slices.Contains([]string{"/tmp", "/var/tmp", "/run"}, path) && path != p.Root:
		case !l.shows(path) && paths.Exists(l.disk(path)), path == p.Root && p.Copy != "":
			l.bind("--ro-bind-try", path)
		}
	}
	return emptied
}

func (p Policy) allowWriting(l *layout) {
	writable := func(path string) bool { return paths.WithinAny(path, p.Writable) }
	for _, path := range p.Writable {
		if path != "/tmp" || path == p.Root {
			l.mounts = slices.DeleteFunc(l.mounts, func(m mount) bool { return m.path == path && m.shows })
			l.bind("--bind-try", path)
		}
	}
	for _, path := range p.Shared {
		if writable(path) && !paths.WithinAny(path, p.ReadOnly) {
			l.bind("--bind-try", path)
		} else {
			l.bind("--ro-bind-try", path)
		}
	}
	for _, path := range p.Pinned {
		if writable(path) && !paths.WithinAny(path, p.ReadOnly) {
			l.bind("--bind-try", path)
		}
	}
	for _, path := range p.ReadOnly {
		if writable(path) && l.shows(path) {
			l.bind("--ro-bind-try", path)
		}
	}
}

func (p Policy) substitute(l *layout, folder string) error {
	for _, dir := range p.Scratch {
		if l.shows(dir) {
			continue
		}
		own := filepath.Join(folder, "scratch", filepath.Base(dir))
		if err := os.MkdirAll(own, 0o700); err != nil {
			return err
		}
		l.cover(dir, "--bind", own)
	}
	for _, path := range slices.Sorted(maps.Keys(p.Replaced)) {
		file, err := keep(folder, p.Replaced[path])
		if err != nil {
			return err
		}
		l.mounts = slices.DeleteFunc(l.mounts, func(m mount) bool { return m.path == path })
		l.cover(path, "--ro-bind", file)
	}
	return nil
}

// deny comes last, so that it always wins.
func (p Policy) deny(l *layout, store string, overrides bool) error {
	for _, path := range slices.Sorted(slices.Values(append(hostSockets(), p.Denied...))) {
		info, err := os.Lstat(l.disk(path))
		if err != nil || !l.shows(path) {
			continue
		}
		source, err := standIn(store, l.disk(path), info, paths.Within(path, p.Root) && !overrides)
		if err != nil {
			return fmt.Errorf("hide %s: %w", path, err)
		}
		l.cover(path, "--ro-bind", source)
	}
	return nil
}

// hostSockets lists the sockets that have a name in the file system. A read-only
// mount does not stop a connection, so each must be covered.
func hostSockets() (sockets []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		_, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !named || seen[path] || strings.HasPrefix(path, "run/") && !strings.HasPrefix(path, "run/media/") || strings.HasPrefix(path, "dev/") {
			continue
		}
		seen[path] = true
		if path, err := filepath.EvalSymlinks("/" + path); err == nil {
			if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
				sockets = append(sockets, path)
			}
		}
	}
	return sockets
}
