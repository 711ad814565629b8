package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// form is an atom or a list of Seatbelt's profile language.
type form struct {
	atom  string
	items []form
}

// The names that Codex's and Anthropic's sandbox-runtime's profiles use, and that macOS is therefore known to accept.
const (
	knownOperations = `default process-exec process-fork process-info* signal mach-priv-task-port mach-lookup system-fcntl system-socket
		sysctl-read sysctl-write iokit-open iokit-get-properties user-preference-read ipc-posix-sem ipc-posix-shm pseudo-tty
		file-read* file-read-metadata file-write* file-write-unlink file-write-create file-ioctl network-bind network-inbound network-outbound`
	knownFilters = `literal subpath regex param vnode-type extension require-all target global-name xpc-service-name-prefix fcntl-command
		sysctl-name sysctl-name-prefix iokit-registry-entry-class socket-domain socket-protocol local remote`
)

// evaluator applies a profile as Seatbelt is reported to. It is a model, and no proof of what macOS does.
type evaluator struct {
	rules      []form
	parameters map[string]string
}

// access is one thing that a command tries. Subject is a path, an address or a name.
type access struct {
	operation, subject string
	// kind is a file's vnode type, or for the network "ip" or "unix-socket".
	kind      string
	extension string
}

var token = regexp.MustCompile(`;.*|#?"[^"]*"|[()]|[^\s()]+`)

func evaluate(t *testing.T, options []string) evaluator {
	t.Helper()
	e := evaluator{parameters: map[string]string{}}
	for _, option := range options[2:] {
		key, value, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
		e.parameters[key] = value
	}
	open := []form{{}}
	for _, word := range token.FindAllString(options[1], -1) {
		last := len(open) - 1
		switch {
		case word[0] == ';':
		case word == "(":
			open = append(open, form{})
		case word == ")":
			open[last-1].items = append(open[last-1].items, open[last])
			open = open[:last]
		default:
			open[last].items = append(open[last].items, form{atom: word})
		}
	}
	if len(open) != 1 || open[0].items[0].items[0].atom != "version" {
		t.Fatalf("not a profile:\n%s", options[1])
	}
	e.rules = open[0].items[1:]
	for _, rule := range e.rules {
		if action := rule.items[0].atom; action != "allow" && action != "deny" {
			t.Fatalf("unknown action %q", action)
		}
		for _, item := range rule.items[1:] {
			if item.items == nil && !slices.Contains(strings.Fields(knownOperations), item.atom) {
				t.Fatalf("unknown operation %q", item.atom)
			}
			e.checkFilter(t, item)
		}
	}
	return e
}

func (e evaluator) checkFilter(t *testing.T, filter form) {
	if filter.items == nil {
		return
	}
	name := filter.items[0].atom
	if !slices.Contains(strings.Fields(knownFilters), name) || name == "param" && e.text(filter) == "" {
		t.Fatalf("unknown filter or parameter %v", filter)
	}
	for _, item := range filter.items[1:] {
		e.checkFilter(t, item)
	}
}

func (e evaluator) text(f form) string {
	if f.items != nil {
		return e.parameters[e.text(f.items[1])]
	}
	return strings.Trim(strings.TrimPrefix(f.atom, "#"), `"`)
}

// allows lets the last matching rule for the operation decide, and failing that the last for its family.
func (e evaluator) allows(a access) bool {
	family := a.operation[:max(strings.LastIndex(a.operation, "-"), 0)] + "*"
	for _, operation := range []string{a.operation, family, "default"} {
		for _, rule := range slices.Backward(e.rules) {
			if !slices.ContainsFunc(rule.items, func(f form) bool { return f.atom == operation }) {
				continue
			}
			filters := slices.DeleteFunc(slices.Clone(rule.items), func(f form) bool { return f.items == nil })
			if len(filters) == 0 || slices.ContainsFunc(filters, func(f form) bool { return e.matches(f, a) }) {
				return rule.items[0].atom == "allow"
			}
		}
	}
	return true
}

func (e evaluator) matches(filter form, a access) bool {
	name, arguments := filter.items[0].atom, filter.items[1:]
	switch name {
	case "require-all":
		return !slices.ContainsFunc(arguments, func(f form) bool { return !e.matches(f, a) })
	case "local", "remote":
		if arguments[0].atom != a.kind {
			return false
		}
		if a.kind == "unix-socket" {
			return e.matches(arguments[1], a)
		}
		return regexp.MustCompile("^" + strings.ReplaceAll(e.text(arguments[1]), "*", ".*") + "$").MatchString(a.subject)
	}
	value := e.text(arguments[0])
	switch name {
	case "subpath":
		return within(a.subject, value)
	case "regex":
		return regexp.MustCompile(value).MatchString(a.subject)
	case "sysctl-name-prefix":
		return strings.HasPrefix(a.subject, value)
	case "xpc-service-name-prefix":
		return a.kind == "xpc" && strings.HasPrefix(a.subject, value)
	case "vnode-type":
		return a.kind == value
	case "extension":
		return a.extension == value
	}
	return a.subject == value
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
