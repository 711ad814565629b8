package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline/powershell"
)

// WindowsName gives the one spelling of a program on Windows, where "GIT.EXE" is "git".
func WindowsName(program string) string {
	dir, name := path.Split(strings.ReplaceAll(program, `\`, "/"))
	name = strings.ToLower(name)
	if extension := path.Ext(name); among(extension, ".exe .com .cmd .bat .ps1") && extension != name {
		name = strings.TrimSuffix(name, extension)
	}
	return dir + name
}

// interpreters run commands that are written in a language which is not read here, or change what a name means.
const interpreters = `cmd powershell pwsh wsl wscript cscript mshta forfiles conhost runas schtasks start saps sc
	invoke-expression iex invoke-command icm invoke-item ii start-process start-job sajb start-threadjob
	set-alias sal new-alias nal set-item si set-variable sv set new-psdrive ndr mount import-module ipmo add-type`

// hidesCommands says why a program on Windows may run more than its words show, if it may.
func hidesCommands(c *Command, written string) error {
	if among(c.Name(), interpreters) && (c.PowerShell || !among(c.Name(), "set mount")) {
		return errors.New("it hands commands to " + c.Name())
	}
	written = strings.ReplaceAll(written, `\`, "/")
	if !c.PowerShell && path.Ext(written) == "" { // bash finds a batch file only by its whole name
		return nil
	}
	for _, arg := range c.Args[1:] {
		if strings.ContainsAny(arg.Text, "&|<>^%\"\n") && isBatchFile(written) {
			return fmt.Errorf("%s is a batch file, and may take part of %s for a command", c.Name(), arg.Text)
		}
	}
	return nil
}

func isBatchFile(program string) bool {
	if path.Ext(program) == "" && strings.Contains(program, "/") {
		return true // as .\gradlew is, to PowerShell
	}
	if found, err := exec.LookPath(program); err == nil {
		program = found
	}
	return among(strings.ToLower(path.Ext(program)), ".cmd .bat")
}

// onWindows gives the commands of a bash line the names that Windows knows them by.
func (p *parser) onWindows(c *Command) {
	c.Windows = p.shell.Windows
	if !c.Windows || len(c.Args) == 0 {
		return
	}
	written := c.Args[0].Text
	c.Args = slices.Concat([]Word{{WindowsName(written), c.Args[0].Known}}, c.Args[1:])
	if err := hidesCommands(c, written); err != nil {
		p.blind(err, join(c.Args[1:]), c.Dirs)
	}
}

// blind marks a line that cannot be seen into. Whatever in it looks like a command can still be denied, and whatever looks like a path.
func (p *parser) blind(err error, text string, dirs []string) {
	p.line.Err = cmp.Or(p.line.Err, err)
	p.line.Moves = true
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&(){}=\r\n", r) }) {
		words := strings.FieldsFunc(piece, func(r rune) bool { return strings.ContainsRune(" \t'\",<>", r) })
		for start := range min(len(words), 8) { // after "cmd /c", any word may be the first
			if len(p.line.Commands) < maxCommands {
				p.line.Commands = append(p.line.Commands, suspect(words[start:], dirs))
			}
		}
	}
}

func suspect(words, dirs []string) *Command {
	c := &Command{Args: wordsOf(words), Dirs: dirs, Suspected: true, Windows: true, Spellings: []string{strings.Join(words, " ")}}
	c.Args[0].Text = WindowsName(words[0])
	if cmdlet, known := powershell.Lookup(words[0]); known {
		c.Args[0].Text = cmdlet.Twin
	}
	return c
}

// AsRun gives the words of a rule as a PowerShell line with those words would be recorded, or nil if they are no cmdlet and its arguments.
func AsRun(rule string) []string {
	line := Shell{PowerShell: true, Windows: true}.Parse(rule, "")
	if len(line.Commands) == 0 || !line.Commands[0].Cmdlet || len(line.Commands[0].Args) == 1 {
		return nil
	}
	return line.Commands[0].Texts()
}
