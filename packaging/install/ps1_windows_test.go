package install

import (
	"archive/zip"
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

const (
	script      = "install.ps1"
	archiveName = folder + ".zip"
	destination = `Programs\lathe\lathe.exe`

	withArgument = `& ([scriptblock]::Create((irm "${env:ADDRESS}install.ps1"))) $env:ADDRESS`
	throughIex   = `$env:LATHE_RELEASE = $env:ADDRESS; irm "${env:ADDRESS}install.ps1" | iex`
)

var installers = map[string]installer{
	"pwsh":            typedInto("pwsh", withArgument),
	"pwsh with iex":   typedInto("pwsh", throughIex),
	"PowerShell five": typedInto("powershell", withArgument),
}

func typedInto(shell, line string) installer {
	return func(t *testing.T, a *attempt) (string, error) {
		path, err := exec.LookPath(shell)
		if err != nil || shell == "powershell" && underWine() {
			t.Skipf("%s is not installed", shell)
		}
		// The home is set only now, so that PowerShell's own files go elsewhere.
		const prepare = `[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $env:LOCALAPPDATA = $env:TEST_HOME; $env:PROCESSOR_ARCHITECTURE = $env:TEST_PROCESSOR; `
		cmd := exec.Command(path, "-NoProfile", "-NonInteractive", "-Command", prepare+`try { `+line+` } catch { "$_"; exit 1 }`)
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
		cmd.Env = []string{"ADDRESS=" + a.address, "TEST_HOME=" + a.home, "TEST_PROCESSOR=" + cmp.Or(a.processor, "AMD64"), "PATHEXT=.EXE", "TEMP=" + os.TempDir()}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
}

// underWine matters because wine has a powershell.exe that does nothing.
func underWine() bool {
	return windows.NewLazySystemDLL("ntdll").NewProc("wine_get_version").Find() == nil
}

func pack(program []byte) []byte {
	var packed bytes.Buffer
	files := zip.NewWriter(&packed)
	must(must(files.CreateHeader(&zip.FileHeader{Name: folder + "/bin/lathe.exe", Modified: time.Now()})).Write(program))
	err := files.Close()
	return must(packed.Bytes(), err)
}

// checkAdvice only reads it: to run it would change the PATH of whoever runs the tests.
func checkAdvice(t *testing.T, a *attempt, output string) {
	quoted := strings.ReplaceAll(filepath.Dir(a.installed()), "'", "''")
	if !strings.Contains(output, "SetEnvironmentVariable('Path', '"+quoted+";' + ") {
		t.Errorf("the advice is %q", output)
	}
}
