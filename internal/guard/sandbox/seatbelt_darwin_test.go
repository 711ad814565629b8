package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/sys/paths"
)

// trial is a home folder with a project in it, under the real Seatbelt.
type trial struct {
	*testing.T
	sandbox *Sandbox
	policy  Policy
	home    string
}

func newTrial(t *testing.T) *trial {
	if exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run() != nil {
		t.Skip("these tests run inside another sandbox")
	}
	home := paths.Resolve(t.TempDir())
	project := home + "/project"
	for _, name := range []string{"/private", "/project/conf/.env", "/project/kept/file", "/project/source"} {
		put(t, home+name, "content")
	}
	temporary, err := os.MkdirTemp("/private/tmp", "lathe-") // a socket's path must be short
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temporary) })
	return &trial{T: t, sandbox: newSandbox(t), home: home, policy: Policy{
		Root: project, Emptied: []string{home}, Visible: []string{project}, Writable: []string{project},
		ReadOnly: []string{project + "/kept/file"}, Denied: []string{project + "/conf/.env"}, Temporary: temporary, SharesTemporary: true,
	}}
}

func (t *trial) expect(works bool, lines ...string) {
	t.Helper()
	wrap, err := t.sandbox.Wrapper(t.policy)
	check(t.T, err)
	for _, line := range lines {
		argv := wrap([]string{"/bin/bash", "-c", line}, t.policy.Root)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = t.policy.Root, []string{"PATH=/usr/bin:/bin:/usr/sbin", "HOME=" + t.home}
		if output, err := cmd.CombinedOutput(); (err == nil) != works {
			t.Errorf("%s: %v\n%s", line, err, output)
		}
	}
}

func TestSeatbeltPassesItsSelfTest(t *testing.T) {
	check(t, newTrial(t).sandbox.Check())
}

func TestSeatbeltLetsWorkBeDone(t *testing.T) {
	newTrial(t).expect(true,
		"echo new >new && mv new newer && ln newer link && rm newer link",
		"cat <<END\ntext\nEND",
		"cat <(echo text) >/dev/stdout",
		`dir=$(mktemp -d) && echo text >"$dir/file" && rm -r "$dir"`,
		"script -q /dev/null tty",
		"stat conf/.env",
		"git init -q && git add source && git -c user.name=T -c user.email=t@example.com commit -qm first",
		`perl -MIO::Socket::UNIX -e '$p = "$ENV{TMPDIR}/s"; $s = IO::Socket::UNIX->new(Local => $p, Listen => 1) or die; IO::Socket::UNIX->new($p) or die'`,
		`perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die; IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or die'`,
	)
}

func TestSeatbeltHoldsForEverySpelling(t *testing.T) {
	trial := newTrial(t)
	trial.expect(false,
		"cat ../private", "cat ../PRIVATE", "ls ..", "echo text >../new",
		"cat "+strings.TrimPrefix(trial.home, "/private")+"/private", "cat /System/Volumes/Data"+trial.home+"/private",
		"cat conf/.env", "cat CONF/.ENV", "cp -c conf/.env clone", "ln conf/.env alias && cat alias", "mv conf/.env moved", "mv conf moved",
		"echo text >kept/file", "echo text >KEPT/FILE", "ln kept/file second && echo text >second", "rm kept/file", "mv kept moved",
		fmt.Sprint("kill -0 ", os.Getpid()),
	)
}

func TestSeatbeltClosesTheHostsServices(t *testing.T) {
	trial := newTrial(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = server.Close() }()
	port := server.Addr().(*net.TCPAddr).Port
	connect := fmt.Sprint(": >/dev/tcp/127.0.0.1/", port)
	trial.expect(true, connect)
	trial.policy.ClosedPorts = []uint16{uint16(port)}
	trial.expect(false, connect)

	socket := trial.policy.Temporary + ".sock"
	agent, err := net.Listen("unix", socket)
	check(t, err)
	defer func() { _ = agent.Close() }()
	trial.expect(false, `perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new("`+socket+`") or die'`)
}
