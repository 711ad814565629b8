package shell

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"lathe/internal/sys/proc"
	"lathe/internal/sys/usershell"
)

// pathExt is what PowerShell finds programs by.
const pathExt = "PATHEXT=.EXE;.CMD"

// inShell has a test run again in a process of its own, since the shell is chosen once. It is true in that process.
func inShell(t *testing.T, program string) bool {
	t.Helper()
	program, err := exec.LookPath(program)
	if err != nil {
		t.Skip(err)
	}
	if usershell.Program() == program {
		return true
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=4m")
	again.Env = append(os.Environ(), "CLAUDE_CODE_GIT_BASH_PATH="+program)
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func TestPowerShellsExitCodes(t *testing.T) {
	if !inShell(t, "pwsh.exe") {
		return
	}
	k, _ := setup(t, pathExt)
	k.Gives("Bash", run(`"it's 中文 \" + '"' # ‘comment’`), "it's 中文 \\\"\n[exit code 0]")
	k.Fails("Bash", run("cmd /c exit 7"), "exit code 7")
	k.Fails("Bash", run("Get-Item missing"), "Cannot find path", "exit code 1]")
	k.Fails("Bash", run("'no'; exit 3"), "no\n[exit code 3]")
	k.Fails("Bash", run("throw 'thrown'"), "thrown", "exit code 1]")
	k.Fails("Bash", run("no-such-program"), "not recognized", "exit code 127")
	k.Fails("Bash", run("'ran' |"), "empty pipe", "exit code 1]")
	k.Fails("Bash", run("Read-Host name"), "NonInteractive")
	k.OK("Bash", run("cmd /c exit 7; [pscustomobject]@{Column='cell'} # "+strings.Repeat("x", 1<<17)), "Column", "cell", "exit code 0")
}

func TestPowerShellKeepsItsFolderAndVariables(t *testing.T) {
	if !inShell(t, "pwsh.exe") {
		return
	}
	k, _ := setup(t, pathExt, "Old=1")
	k.Grant.Approved = true
	k.Fails("Bash", run(`cd sub; $env:New = "it's `+"`n"+` 中$([char]0x2019)"; $env:old = $null; cmd /c exit 1`), "now "+k.Abs("sub"))
	k.Gives("Bash", run(`(ls).Name; $env:NEW; "<$env:Old>"`), "file\nit's \n 中’\n<>\n[exit code 0]")
	call, err := k.Prepare("Bash", run("ls"))
	k.Must(err)
	if !call.Effects[0].PowerShell || !strings.Contains(k.Tools[0].Description, "PowerShell 7") {
		t.Errorf("the gate is told %+v, and the model %q", call.Effects, k.Tools[0].Description)
	}
}

func TestPowerShellInTheBackground(t *testing.T) {
	if !inShell(t, "pwsh.exe") {
		return
	}
	k, _ := setup(t, pathExt)
	k.OK("Bash", background("'serving'; Start-Sleep 600"), "bash_1")
	k.OK("BashOutput", args{"bash_id": "bash_1", "filter": "serving", "timeout": 120_000}, "serving", "running")
	k.OK("KillBash", args{"shell_id": "bash_1"}, "stopped")
	k.Fails("Bash", args{"command": "Start-Sleep 600", "timeout": 500}, "timed out")
}

func TestPowerShellInATerminal(t *testing.T) {
	if !inShell(t, "pwsh.exe") {
		return
	}
	k, _ := setup(t, pathExt)
	// Under wine, a pseudo console is reached only by these names.
	const ask = `$out = [IO.StreamWriter]::new([IO.File]::Open('\\.\CONOUT$', 'Open', 'Write', 'ReadWrite')); $out.AutoFlush = $true; $out.Write('name? ')
		$name = [IO.StreamReader]::new([IO.File]::Open('\\.\CONIN$', 'Open', 'Read', 'ReadWrite')).ReadLine(); $out.Write("hello-$name"); exit 4`
	// The timeout outlasts the test, which so passes only if the wait is noticed.
	k.OK("Bash", args{"command": ask, "tty": true, "timeout": 600_000}, "[running as bash_1]")
	k.OK("BashOutput", args{"bash_id": "bash_1", "filter": `name\?`, "timeout": 30_000}, "name?")
	k.OK("BashInput", args{"bash_id": "bash_1", "text": "you\n"})
	k.OK("BashOutput", args{"bash_id": "bash_1", "timeout": 30_000}, "hello-you", "exit code 4")
}

// This is the bash that Git for Windows is built on. Under wine it cannot fork, so it gets only builtins.
func TestTheRealBash(t *testing.T) {
	bash := usershell.Program()
	if wine := os.Getenv("LATHE_TEST_WINE"); wine != "" {
		bash = wine + `\windows\Library\usr\bin\bash.exe`
	}
	if !inShell(t, bash) {
		return
	}
	k, s := setup(t, pathExt)
	k.Grant.Approved = true
	k.Fails("Bash", run(`cd sub; export X='a\\b'; echo gone 2>nul >NUL; echo 'to >nul'; false`), "to >nul\n", "exit code 1", "now "+k.Abs("sub"))
	k.OK("Bash", run(`echo "$X>"; echo "<" * ">"`), `a\\b>`, "< file >")
	const text = `\\ \" * "中文" ~ {a,b} @x \`
	out, err := s.sup.Run(t.Context(), proc.Command{Argv: usershell.Line("printf %s '" + text + "'")}, 0)
	k.Must(err)
	if string(out.Stdout) != text {
		t.Errorf("a hook's line printed %q, %s", out.Stdout, out.Stderr)
	}
}
