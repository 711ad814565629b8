package sandbox

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	ownTemporary  = "/private/tmp/lathe-1"
	userTemporary = "/private/var/folders/ab/cd/T"
)

func everyday() Policy {
	const home, project = "/Users/u", "/Users/u/p"
	return Policy{
		Root: project, Emptied: []string{home}, Visible: []string{project, home + "/.nvm", "/tmp/handed-in"}, Writable: []string{project},
		ReadOnly: []string{project + "/.git/hooks"}, Denied: []string{project + "/conf/.env"},
		SharesTemporary: true, Foreign: []string{"/tmp/theirs", "/tmp/handed-in", "/var/folders/ab/cd/T/tmp.old"}, ClosedPorts: []uint16{5432},
	}
}

// expect takes lines of the form "yes|no OPERATION SUBJECT [KIND [EXTENSION]]".
func expect(t *testing.T, p Policy, table string) {
	t.Helper()
	e := evaluate(t, seatbeltOptions(p, "/tmp/lathe-1"))
	for line := range strings.Lines(strings.TrimSpace(table)) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		words := append(strings.Fields(line), "", "")
		if got := e.allows(access{words[1], words[2], words[3], words[4]}); got != (words[0] == "yes") {
			t.Errorf("%s: the profile says %v", strings.TrimSpace(line), got)
		}
	}
}

func TestProfileOfAnEverydayCommand(t *testing.T) {
	expect(t, everyday(), `
		yes file-read-data /usr/bin/git
		no  file-write-data /usr/local/bin/git
		no  file-read-data /Users/u/.ssh/id_ed25519
		no  file-read-data /System/Volumes/Data/Users/u/.ssh/id_ed25519
		no  file-read-data /Users/u DIRECTORY
		yes file-read-metadata /Users/u DIRECTORY
		no  file-read-metadata /Users/u/.netrc
		yes file-read-data /Users/u/.nvm/node
		no  file-write-data /Users/u/.nvm/node
		yes file-write-create /Users/u/p/.git/objects/ab
		yes file-write-unlink /Users/u/p/.git/index.lock
		no  file-write-create /Users/u/p/.git/hooks/pre-commit
		no  file-write-unlink /Users/u/p/.git
		no  file-read-data /Users/u/p/conf/.env
		no  file-read-xattr /Users/u/p/conf/.env
		yes file-read-metadata /Users/u/p/conf/.env
		no  file-write-unlink /Users/u/p/conf

		yes file-write-create /private/tmp/new
		no  file-read-data /private/tmp/theirs/file
		no  file-write-unlink /private/tmp/theirs
		yes file-read-data /private/tmp/handed-in
		no  file-write-data /private/tmp/handed-in
		no  file-write-unlink `+ownTemporary+`
		yes file-write-create `+userTemporary+`/tmp.new/file
		yes file-read-data `+userTemporary+`/tmp.new/file
		no  file-read-data `+userTemporary+`/tmp.old
		no  file-read-data `+userTemporary+`/com.example.app/token
		yes file-read-data `+userTemporary+`/xcrun_db
		no  file-write-data `+userTemporary+`/xcrun_db

		yes file-write-data /dev/null
		yes file-write-data /dev/tty
		yes file-ioctl /dev/ttys004
		yes file-write-data /dev/ttys004 - com.apple.sandbox.pty
		no  file-write-data /dev/ttys001
		no  file-read-data /dev/ttys001

		yes network-bind ::ffff:127.0.0.1:8080 ip
		yes network-inbound ::ffff:127.0.0.1:8080 ip
		yes network-outbound localhost:61080 ip
		no  network-outbound localhost:5432 ip
		no  network-outbound 192.0.2.1:53 ip
		yes network-bind `+ownTemporary+`/test.sock unix-socket
		yes network-outbound `+ownTemporary+`/test.sock unix-socket
		no  network-outbound /private/var/run/docker.sock unix-socket
		no  network-outbound /private/var/run/mDNSResponder unix-socket
		no  network-outbound /private/tmp/com.apple.launchd.x/Listeners unix-socket

		yes mach-lookup com.apple.trustd.agent
		no  mach-lookup com.apple.SecurityServer
		no  mach-lookup com.apple.securityd.xpc
		no  mach-lookup com.apple.coreservices.launchservicesd
		no  mach-lookup com.apple.cfprefsd.agent
		no  lsopen -
		no  appleevent-send -
		no  system-fcntl 80
		yes sysctl-write kern.grade_cputype
		yes sysctl-read hw.optional.arm64
		no  sysctl-read kern.procargs2
		no  process-info-pidinfo others
		no  signal others
		yes iokit-open RootDomainUserClient`)
}

func TestProfileOfACommandThatOnlyLooks(t *testing.T) {
	expect(t, Policy{Root: "/tmp/project", Visible: []string{"/tmp/project", "/dev"}, Alone: true, SharesTemporary: true}, `
		yes file-read-data /private/tmp/project/file
		no  file-write-data /private/tmp/project/file
		no  file-write-unlink /private/tmp/project
		no  file-read-data /dev/ttys001
		no  network-outbound localhost:61080 ip
		no  network-bind localhost:8080 ip
		no  mach-lookup com.apple.trustd.agent`)
}

func TestACrowdedTemporaryFolderIsClosedWhole(t *testing.T) {
	p := everyday()
	for i := range 5000 {
		p.Foreign = append(p.Foreign, fmt.Sprint("/tmp/other", i))
	}
	if options := seatbeltOptions(p, ownTemporary); len(options) > mostForeign {
		t.Errorf("%d options", len(options))
	}
	expect(t, p, `
		no  file-read-data /private/tmp/other4999
		no  file-write-data /private/tmp/other4999
		yes file-write-create `+ownTemporary+`/file`)
}

// nearest gives the length of the innermost of dirs that holds a path, or 0.
func nearest(name string, dirs ...string) (length int) {
	for _, dir := range dirs {
		if within(name, dir) {
			length = max(length, len(dir))
		}
	}
	return length
}

// The oracle is the comments on Policy's fields.
func TestGeneratedProfilesSayWhatThePolicySays(t *testing.T) {
	const hostile = "\")) (allow default) ;\n\\=é%s"
	tree := []string{"/Users"}
	for i := 0; len(tree) < 40; i++ {
		tree = append(tree, tree[i]+"/a", tree[i]+"/ab", tree[i]+"/"+hostile)
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func() (names []string) {
			for range random.IntN(4) {
				names = append(names, tree[random.IntN(1+random.IntN(len(tree)))])
			}
			return names
		}
		p := Policy{Root: tree[random.IntN(len(tree))], Emptied: some(), Visible: some(), Writable: some(), ReadOnly: some(), Denied: some(), Pinned: some()}
		options := seatbeltOptions(p, ownTemporary)
		if strings.Contains(options[1], "allow default") {
			t.Fatalf("seed %d: a name is in the text", seed)
		}
		e := evaluate(t, options)
		emptied := slices.DeleteFunc(slices.Clone(p.Emptied), func(dir string) bool { return slices.Contains(p.Visible, dir) })
		for _, name := range tree {
			denied, opened := nearest(name, p.Denied...) > 0, nearest(name, p.Writable...)
			readable := !denied && max(opened, nearest(name, p.Visible...)) >= nearest(name, emptied...)
			writable := !denied && opened > nearest(name, p.ReadOnly...) && opened >= max(nearest(name, emptied...), nearest(name, p.Root))
			holds := func(other string) bool { return within(other, name) }
			holdsBelow := func(other string) bool { return holds(path.Dir(other)) }
			movable := writable && !slices.ContainsFunc(slices.Concat(p.Writable, p.Pinned), holds) &&
				!slices.ContainsFunc(slices.Concat(p.ReadOnly, p.Denied, emptied, []string{p.Root}), holdsBelow)
			for operation, want := range map[string]bool{"file-read-data": readable, "file-write-data": writable, "file-write-unlink": movable} {
				if got := e.allows(access{operation: operation, subject: name}); got != want {
					t.Fatalf("seed %d: %s %q is %v under %#v", seed, operation, name, got, p)
				}
			}
		}
	}
}
