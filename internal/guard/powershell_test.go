package guard_test

import (
	"encoding/json"
	"slices"
	"testing"

	"lathe/internal/guard"
	"lathe/internal/protocol"
	"lathe/internal/tool"
)

// inPowerShell starts a gate as on Windows without Git Bash: with no sandbox, and lines in PowerShell.
func (r *rig) inPowerShell(o guard.Options) *rig {
	r.start(`{"sandbox": {"enabled": false}}`, o)
	at := slices.IndexFunc(r.tools, func(t *tool.Tool) bool { return t.Name == "Bash" })
	bash, marked := r.tools[at], *r.tools[at]
	marked.Prepare = func(input json.RawMessage) (tool.Call, error) {
		call, err := bash.Prepare(input)
		call.Effects[0].PowerShell = true
		return call, err
	}
	r.tools[at] = &marked
	return r
}

func newPowerShellRig(t *testing.T) *rig {
	return newRig(t, map[string]string{"src/a.go": "package a\n", "notes.txt": "hi\n", "private/plan.txt": "merger\n", ".env": dotEnv, "../outside.txt": "far\n"})
}

func TestCmdletsThatOnlyReadRunUnasked(t *testing.T) {
	r := newPowerShellRig(t).inPowerShell(guard.Options{})
	r.expect("run", `Get-ChildItem`, `gci .\src -Recurse -Filter *.go | Select-Object -First 5 Name, Length`, `Get-Content notes.txt -TotalCount 3 2>$null`,
		`type 'src\a.go' | Measure-Object -Line`, `Select-String -Path src\*.go -Pattern "^package a$" -Context 1,2`, `Test-Path src; Get-Location`,
		`ls src | where { $_.Length -gt 1kb -and $_.Name -like '*.go' } | % { $_.FullName } | sort`, `cd src && cat a.go # a comment`, `GIT.EXE status --short`,
		`dir src -r | sls package`, `'text' | Out-Null`, `$env:NO_COLOR = '1'; git log -3 --format=%h,%s`)
	r.expect("ask", `Get-Content ..\outside.txt`, `cat notes.txt,../outside.txt`, `Get-Content .env`, `gc .ENV* -Raw`, `Get-Content -LiteralPath .env`, `ls env:`,
		`Get-Content (Get-Item notes.txt)`, `ls | % Delete`, `ls | % { $_.Delete() }`, `ls | ? { rm $_ }`, `echo ..\outside.txt | Get-Content`, `ls > out.txt`, `ls | Out-File x`,
		`gci -Recurse | Select-String KEY`, `cd ..; cat outside.txt`, `ls -Filter ..\*`, `sort.exe /O notes.txt`, `echo "$(rm x)"`, `return rm x`, "ls `\n; rm x",
		`ls -OutVariable x`, `$env:GIT_PAGER = 'x'; git log`, `git log 'a" "--output=x'`, `echo ‘a’`, `ls &`, `.\git status`, `echo 'a'; Remove-Item notes.txt`)
}

func TestRulesHoldInPowerShell(t *testing.T) {
	r := newPowerShellRig(t).inPowerShell(guard.Options{
		Allow: []string{"Bash(npm test *)", "PowerShell(Remove-Item *)", "Bash(.\\gradlew.bat *)"},
		Deny:  []string{"Bash(git push *)", "Bash(rm -rf *)", "Bash(curl *)", "PowerShell(Copy-Item -Recurse *)", "Read(private/**)"},
	})
	r.expect("run", `npm test`, `NPM.cmd test -- a`, `del notes.txt`, `remove-item notes.txt`, `./gradlew build`)
	r.expect("ask", `npm test $(calc)`, `npm test; calc`, `npm.cmd test 'a&calc'`, `.\gradlew 'a&calc'`, `npm test --% x`, `ls | Remove-Item`)
	denied := []string{
		`git push`, `& 'C:\Program Files\Git\cmd\Git.exe' push origin`, `ls; GIT push`, `Remove-Item src -Force -Rec`, `iwr http://localhost`, `curl.exe localhost`,
		`cp src other -r`, `Get-Content private\plan.txt`, `gc p?ivate/*`, `Select-String merger -Path private/plan.txt`, `if ($true) { git push }`, `cmd /c git push`,
	}
	r.expect("deny", denied...)

	// Though all is allowed, a line that could be any of those asks.
	r.inPowerShell(guard.Options{Mode: protocol.ModeBypass, Deny: []string{"Bash(git push *)"}})
	r.expect("ask", `& ('gi' + 't') ('pu' + 'sh')`, `iex 'g''x'`, `sal g git; g push`, `powershell -EncodedCommand ZwBpAHQA`)
	r.expect("run", `go test ./...`, `Set-Content x.txt 'a b'`)
	r.inPowerShell(guard.Options{Mode: protocol.ModeBypass})
	r.expect("run", `foreach ($f in ls) { $f.Name }`)
	r.expect("ask", `Remove-Item -Recurse -Force \`, `rm -r /`)
	r.inPowerShell(guard.Options{Mode: protocol.ModeBypass, Deny: []string{"PowerShell"}})
	r.expect("deny", `ls`)
}

func TestAutoActsAsAcceptEditsInPowerShell(t *testing.T) {
	r := newPowerShellRig(t).inPowerShell(guard.Options{Mode: protocol.ModeAuto})
	r.expect("run", `New-Item -ItemType Directory -Force out`, `mkdir a\b`, `Copy-Item notes.txt -Destination copy.txt`, `move notes.txt src`, `echo hi > new.txt`)
	r.expect("ask", `New-Item -ItemType Junction x -Value ..`, `Copy-Item notes.txt ..\far.txt`, `echo x > .git\hooks\pre-commit`, `Remove-Item src -Recurse`, `go test`)
}

func TestAlwaysInPowerShellSavesARuleThatCoversTheLine(t *testing.T) {
	for _, line := range []string{`NPM.cmd run build`, `.\gradlew.bat test --info`, `Get-Process node`, `New-Item -ItemType Directory out`} {
		r := newPowerShellRig(t).inPowerShell(guard.Options{})
		r.expect("ask", line)
		r.inPowerShell(guard.Options{Allow: r.asked[0].Rules})
		r.expect("run", line)
	}
}
