package powershell

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// describe has PowerShell's own parser say, of each line, what could run and which paths each cmdlet gets. It runs none of them.
const describe = `
$lines = Get-Content -Raw -Encoding utf8 $env:LINES | ConvertFrom-Json
function texts($node) {
	if ($node -is [Management.Automation.Language.ArrayLiteralAst]) { $node.Elements | ForEach-Object { texts $_ } }
	elseif ($node -is [Management.Automation.Language.StringConstantExpressionAst]) { $node.Value }
	elseif ($node -is [Management.Automation.Language.ExpandableStringExpressionAst] -and !$node.NestedExpressions) { $node.Value }
	else { $node.Extent.Text }
}
$all = foreach ($line in $lines) {
	$errors = $null
	$tree = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$errors)
	$facts = foreach ($node in $tree.FindAll({ $true }, $true)) {
		switch ($node.GetType().Name) {
			CommandAst {
				'runs ' + $node.GetCommandName()
				if ($node.GetCommandName() -in 'cat', 'Get-Content', 'sls', 'gci', 'Copy-Item', 'rm', 'Out-File') {
					$bound = [Management.Automation.Language.StaticParameterBinder]::BindCommand($node).BoundParameters
					foreach ($name in 'Path', 'LiteralPath', 'FilePath', 'Destination') {
						if ($bound[$name].Value) { texts $bound[$name].Value | ForEach-Object { "path $_" } }
					}
				}
			}
			FileRedirectionAst { if ($node.Location.Extent.Text -ne '$null') { 'writes ' + (texts $node.Location) } }
			AssignmentStatementAst { 'sets ' + $node.Left.Extent.Text }
			VariableExpressionAst { if ($node.Extent.Text -notmatch '^\$(_|true|false|null|env:\w+)$') { 'computes' } }
			{ $_ -in 'InvokeMemberExpressionAst', 'SubExpressionAst', 'ParenExpressionAst', 'TypeExpressionAst', 'ConvertExpressionAst' } { 'computes' }
		}
	}
	@{ Broken = $errors.Count -gt 0; Facts = @($facts) }
}
ConvertTo-Json -Depth 3 @($all) | Set-Content -Encoding utf8NoBOM $env:LINES
`

func randomLine(dice *rand.Rand) string {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	var line strings.Builder
	for range 1 + dice.IntN(3) {
		line.WriteString(pick("cat", "Get-Content", "sls", "gci", "Copy-Item", "rm", "Out-File", "git", "?", "%", "& 'a b'", "& git", "$env:A='1'", "'x'"))
		for range dice.IntN(4) {
			line.WriteString(pick(" ", " ", " ", " ", " ", "\t", ",", ", ", ""))
			if dice.IntN(6) > 0 {
				line.WriteString(pick("a", `b\c.txt`, "'d e'", `"f g"`, "'it''s'", "*.go", "-Path", "-lit", "-Destination", "-Recurse", "-Force", "-Pattern", "-Filter", "-Raw",
					"-Tail", "2>&1", "> o", ">>'p q'", "2>$null", `{ $_.Name -eq 'a' }`, "中文", "a#b", `"x$"`, "--x=1"))
			} else {
				line.WriteString(pick("$x", "`", "(", ")", "{", "}", "#", "<#", "#>", "@", "'", `"`, "“", "–", "\u00a0", "--%", "--", "-Path:", "&", ">", "<", "=", ".", "[", "\n", "\r", "rm"))
			}
		}
		line.WriteString(pick("; ", " | ", " && ", " || ", "\n", "|"))
	}
	return strings.TrimRight(line.String(), "|& ")
}

// facts says the same of a line as describe does. It is false if lathe takes the line for one that it cannot read.
func facts(line string) (all []string, readable bool) {
	pipelines, err := Parse(line)
	for _, pipeline := range pipelines {
		for _, c := range pipeline.Commands {
			switch {
			case c.Variable != "":
				all = append(all, "sets $env:"+c.Variable)
			case c.Name != "Write-Output":
				all = append(all, "runs "+c.Name)
			}
			for _, output := range c.Outputs {
				all = append(all, "writes "+output)
			}
			cmdlet, known := Lookup(c.Name)
			if !known {
				continue
			}
			bound, err := cmdlet.Bind(c.Args)
			if err != nil {
				return nil, false
			}
			for _, path := range slices.Concat(bound["path"], bound["literalpath"], bound["filepath"], bound["destination"]) {
				all = append(all, "path "+path)
			}
		}
	}
	return all, err == nil
}

func TestALineThatIsReadDoesNoMoreInPowerShell(t *testing.T) {
	pwsh, err := exec.LookPath("pwsh.exe")
	if err != nil {
		t.Skip("it needs PowerShell on Windows, which .ci/windows has")
	}
	dice := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for len(lines) < 1500 {
		line := randomLine(dice)
		if _, readable := facts(line); readable {
			lines = append(lines, line)
		}
	}
	dir := t.TempDir()
	exchange, script := filepath.Join(dir, "lines.json"), filepath.Join(dir, "describe.ps1")
	data, _ := json.Marshal(lines)
	if err := errors.Join(os.WriteFile(exchange, data, 0o600), os.WriteFile(script, []byte(describe), 0o600)); err != nil {
		t.Fatal(err)
	}
	supervisor := proc.New(append(os.Environ(), "LINES="+exchange))
	defer supervisor.Close()
	out, err := supervisor.Run(t.Context(), proc.Command{Argv: []string{pwsh, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", script}, Dir: dir}, 0)
	var answers []struct {
		Broken bool
		Facts  []string
	}
	data, _ = os.ReadFile(exchange)
	if err := errors.Join(err, json.Unmarshal(data, &answers)); err != nil || len(answers) != len(lines) {
		t.Fatalf("%v\n%s", err, out.Stderr)
	}
	compared := 0
	for i, answer := range answers {
		if answer.Broken { // PowerShell runs no part of such a line
			continue
		}
		compared++
		seen, _ := facts(lines[i])
		for _, fact := range answer.Facts {
			if !slices.Contains(seen, fact) {
				t.Errorf("%q %s, but lathe saw only %q", lines[i], fact, seen)
			}
		}
	}
	if compared < len(lines)/2 {
		t.Errorf("only %d lines were valid", compared)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`$env:A='1'; gci -r | ? { $_.Name -like "*.go" } > 'a b' && cat a,b # c`)
	f.Fuzz(func(t *testing.T, line string) {
		if _, readable := facts(line); readable && strings.Contains(line, "(") && !strings.ContainsAny(line, `'"#`) {
			t.Errorf("%q holds an expression, and was read", line)
		}
	})
}
