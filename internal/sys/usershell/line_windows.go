package usershell

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// RunLine is the PowerShell that runs the line in $__lathe_line, and sets the exit code.
//
//go:embed line.ps1
var RunLine string

// Script gives the arguments that have the shell run a script just as it is.
func Script(script string) []string {
	if IsPowerShell() {
		return powerShellScript(script)
	}
	// Git Bash splits its command line by rules of its own, which halve backslashes.
	escaped := strings.NewReplacer(`\`, `\x5c`, `"`, `\x22`, `'`, `\x27`, "\n", `\x0a`, "\r", `\x0d`).Replace(script)
	return []string{Program(), "-c", "eval $'" + escaped + "'"}
}

func powerShellScript(script string) []string {
	program := Program()
	if !IsPowerShell() {
		program = findPowerShell()
	}
	// The default policy of Windows refuses every script file, npm.ps1 among them.
	return []string{program, "-NoLogo", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", script}
}

// claudeVariables lets a hook say $CLAUDE_PROJECT_DIR, as it would in bash.
const claudeVariables = `foreach ($name in [Environment]::GetEnvironmentVariables().Keys -like 'CLAUDE_*') { $ExecutionContext.SessionState.PSVariable.Set($name, [Environment]::GetEnvironmentVariable($name)) }` + "\n"

// Line gives the arguments that run a line of the user's, such as a hook.
func Line(line string) []string {
	if !IsPowerShell() {
		return Script(withNullDevice(line))
	}
	return PowerShellLine(line)
}

// PowerShellLine is Line for one that asks for PowerShell, even where Git Bash is installed.
func PowerShellLine(line string) []string {
	line = withCallOperator(line)
	if strings.Contains(strings.ToLower(line), "$input") { // which holds stdin only where PowerShell itself starts a script
		line = "[Console]::In.ReadToEnd() | & {\n" + line + "\n}"
	}
	argv := powerShellScript(claudeVariables + "[string]$__lathe_line = " + QuotePowerShell(line) + "\n" + RunLine)
	return slices.Insert(argv, 1, nonInteractive)
}

// withCallOperator has a line that starts with a program's path run it, as bash would.
// PowerShell takes a path in quotes or with a variable for a string, and only prints it.
func withCallOperator(line string) string {
	firstWord := regexp.MustCompile(`^\s*("[^"]*"|[^\s"'|&;<>()=])+`).FindString(line)
	path := strings.ReplaceAll(strings.TrimSpace(firstWord), `"`, "")
	isProgram := regexp.MustCompile(`(?i)^(\$\{?[\w:]+\}?|[a-z]:|\.\.?)[/\\].*\.(exe|cmd|bat|ps1)$`).MatchString(path)
	if !isProgram {
		return line
	}
	return `& "` + path + `"` + line[len(firstWord):]
}

const nonInteractive = "-NonInteractive"

// Unattended has PowerShell fail where it would ask a question, and wait for ever.
func Unattended(argv []string) []string {
	if IsPowerShell() {
		return slices.Insert(argv, 1, nonInteractive)
	}
	return argv
}

// PlainLine is Line for one that prints a key.
func PlainLine(line string) []string { return Line(line) }

// changedInBash leaves out the variables that the script did not change, since Git Bash has respelled their paths.
const changedInBash = `test -r "$script" || { echo "it cannot be read" >&2; exit 1; }
declare -A before
for name in $(compgen -e); do before[$name]=set${!name}; done
. "$script" >&2
for name in $(compgen -e); do
	value=${!name}
	[[ ${before[$name]-} == "set$value" ]] && continue
	[[ $name == PATH ]] && value=$(/usr/bin/cygpath -wp "$value")
	printf '%s=%s\0' "$name" "$value"
done`

// Sourcing gives the arguments that run a script, and then print its variables as NAME=VALUE NUL.
func Sourcing(script string) []string {
	if IsPowerShell() {
		return Line("$null = . ([scriptblock]::Create([IO.File]::ReadAllText(" + QuotePowerShell(script) + ")))\n" +
			"Get-ChildItem env: | ForEach-Object { [Console]::Out.Write($_.Name + '=' + $_.Value + [char]0) }")
	}
	return Script("script=" + Quote(script) + "\n" + changedInBash)
}

// withNullDevice mends a redirection to nul, for which Git Bash would make a file that Windows can hardly delete.
func withNullDevice(line string) string {
	if IsPowerShell() || !strings.Contains(strings.ToLower(line), "nul") {
		return line
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	var targets []*syntax.Word
	syntax.Walk(file, func(node syntax.Node) bool {
		if r, ok := node.(*syntax.Redirect); ok && r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc {
			if strings.EqualFold(strings.Trim(line[r.Word.Pos().Offset():r.Word.End().Offset()], `"'`), "nul") {
				targets = append(targets, r.Word)
			}
		}
		return true
	})
	slices.SortFunc(targets, func(a, b *syntax.Word) int { return int(b.Pos().Offset()) - int(a.Pos().Offset()) })
	for _, word := range targets {
		line = line[:word.Pos().Offset()] + "/dev/null" + line[word.End().Offset():]
	}
	return line
}
