package usershell

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed zsh.bash
var zshBridge string

// Quote spells a text as one word of a shell line.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// QuotePowerShell is Quote for PowerShell, which takes curly quotes for straight ones.
func QuotePowerShell(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}

// setUp writes the part of a script that gives a line the profile.
func (p *Profile) setUp(script *strings.Builder, line string, withhold func(variable string) bool) {
	for _, name := range slices.Sorted(maps.Keys(p.variables)) {
		if !withhold(name + "=" + p.variables[name]) {
			fmt.Fprintf(script, "[ -n \"${%s+set}\" ] || export %[1]s=%s\n", name, Quote(p.variables[name]))
		}
	}
	if len(p.Path) > 0 { // the PATH that lathe was started with wins
		fmt.Fprintf(script, "PATH=$PATH:%s\n", Quote(strings.Join(p.Path, ":")))
	}
	script.WriteString(p.forAliases.namedIn(line).script(withhold))
	if p.calls(line) { // there can be hundreds, which take bash milliseconds to read
		p.defineFunctions(script, p.forFunctions.script(withhold))
	}
	for _, option := range p.Options {
		fmt.Fprintf(script, "{ shopt -s %s || set -o %[1]s; } 2>/dev/null\n", option)
	}
}

func (p *Profile) defineFunctions(script *strings.Builder, variables string) {
	names := slices.Sorted(maps.Keys(p.Functions))
	if p.zsh == "" {
		script.WriteString(variables)
		script.WriteString("shopt -s extglob\n") // a definition may need it to be read
		for _, name := range names {
			fmt.Fprintf(script, "eval %s 2>/dev/null\n", Quote(p.Functions[name]))
		}
		script.WriteString("shopt -u extglob\n")
		return
	}
	var all strings.Builder
	all.WriteString(variables)
	for _, name := range names {
		all.WriteString(p.Functions[name])
		fmt.Fprintf(script, "eval %s 2>/dev/null\n", Quote("function "+name+" { __lathe_zsh "+Quote(name)+` "$@"; }`))
	}
	fmt.Fprintf(script, "__lathe_program=%s __lathe_functions=%s\n%s", Quote(p.zsh), Quote(all.String()), zshBridge)
}
