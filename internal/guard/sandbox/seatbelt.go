package sandbox

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// The fixed parts of a profile for Seatbelt, the sandbox of macOS.
var (
	//go:embed seatbelt_system.sb
	systemRules string
	//go:embed seatbelt_terminals.sb
	terminalRules string
	//go:embed seatbelt_network.sb
	networkRules string
)

// mktempNames matches what mktemp makes on macOS.
const mktempNames = `^/private/var/folders/[^/]+/[^/]+/T/tmp\.`

// profile is a Seatbelt profile under construction.
//
// Of the rules for one operation, the last that matches decides. But a rule for an operation such as
// file-write-unlink outranks any for file-write*, wherever each stands. So those come last, and are few.
type profile struct {
	text strings.Builder
	// parameters hold the paths, so that no name can be read as part of the text.
	parameters []string
}

// seatbeltOptions gives the options of sandbox-exec that enforce a policy. Temporary is the
// command's TMPDIR. It does not look at the disk, and leaves Scratch and Replaced to redirect.
func seatbeltOptions(p Policy, temporary string) []string {
	var f profile
	f.text.WriteString(systemRules)
	if p.SharesTemporary {
		fmt.Fprintf(&f.text, "(allow file-read* file-write* (subpath \"/private/tmp\") (regex #\"%s\"))\n", mktempNames)
	}
	writable := append([]string{temporary}, p.Writable...)
	emptied := slices.DeleteFunc(physical(p.Emptied), func(dir string) bool { return slices.Contains(physical(p.Visible), dir) })
	foreign := thinOut(p.Foreign)
	f.nest("file-read*", layer{"deny", emptied}, layer{"deny", foreign}, layer{"allow", p.Visible}, layer{"allow", writable})
	f.nest("file-write*", layer{"deny", emptied}, layer{"deny", foreign}, layer{"deny", []string{p.Root}}, layer{"allow", writable}, layer{"deny", p.ReadOnly})
	f.rule("deny file-read* file-write*", "(subpath %s)", p.Denied)
	f.text.WriteString(terminalRules)

	// A rule holds for a name, so what is renamed escapes it, and what takes its name inherits it.
	anchors := slices.Concat(writable, p.Pinned, ancestors(slices.Concat(writable, emptied, p.Pinned, p.ReadOnly, p.Denied, []string{p.Root})))
	f.rule("deny file-write-unlink file-write-create", "(literal %s)", anchors)

	// A path must lead through hidden folders and links, and git must find denied files unchanged.
	f.text.WriteString("(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK) (subpath \"/dev\"))\n")
	f.rule("allow file-read-metadata", "(subpath %s)", p.Denied)

	f.rule("allow network-bind network-inbound", "(local unix-socket (subpath %s))", []string{temporary})
	f.rule("allow network-outbound", "(remote unix-socket (subpath %s))", []string{temporary})
	if !p.Alone {
		f.text.WriteString(networkRules)
		for _, port := range p.ClosedPorts {
			fmt.Fprintf(&f.text, "(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
		}
	}
	return append([]string{"-p", f.text.String()}, f.parameters...)
}

// rule writes one rule with a filter for each path. With none it writes nothing, since that rule would match everything.
func (f *profile) rule(head, filter string, paths []string) {
	paths = physical(paths)
	if len(paths) == 0 {
		return
	}
	f.text.WriteString("(" + head)
	for _, name := range paths {
		key := fmt.Sprint("P", len(f.parameters))
		f.parameters = append(f.parameters, "-D"+key+"="+name)
		fmt.Fprintf(&f.text, "\n  "+filter, `(param "`+key+`")`)
	}
	f.text.WriteString(")\n")
}

// layer allows or denies all that is in some paths.
type layer struct {
	action string
	paths  []string
}

// nest writes rules under which the innermost path decides, as with mounts, and of equals the last layer.
func (f *profile) nest(operation string, layers ...layer) {
	byDepth := map[int][]layer{}
	for _, l := range layers {
		for _, name := range physical(l.paths) {
			depth := strings.Count(strings.TrimSuffix(name, "/"), "/")
			level := byDepth[depth]
			if len(level) == 0 || level[len(level)-1].action != l.action {
				level = append(level, layer{action: l.action})
			}
			level[len(level)-1].paths = append(level[len(level)-1].paths, name)
			byDepth[depth] = level
		}
	}
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		for _, l := range byDepth[depth] {
			f.rule(l.action+" "+operation, "(subpath %s)", l.paths)
		}
	}
}

// mostForeign bounds the entries of one folder that are named, since each makes every command slower to start.
const mostForeign = 256

// thinOut replaces a crowd of entries by their folder.
func thinOut(entries []string) (few []string) {
	byFolder := map[string][]string{}
	for _, name := range entries {
		byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
	}
	for dir, names := range byFolder {
		if len(names) > mostForeign {
			names = []string{dir}
		}
		few = append(few, names...)
	}
	return few
}

// physical spells paths as the kernel does, each once. On macOS /tmp, /var and /etc are links into /private.
func physical(paths []string) (spelled []string) {
	for _, name := range paths {
		if !path.IsAbs(name) {
			continue
		}
		name = path.Clean(name)
		if top, _, _ := strings.Cut(name[1:], "/"); top == "tmp" || top == "var" || top == "etc" {
			name = "/private" + name
		}
		spelled = append(spelled, name)
	}
	slices.Sort(spelled)
	return slices.Compact(spelled)
}

func ancestors(paths []string) (dirs []string) {
	for _, name := range physical(paths) {
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
