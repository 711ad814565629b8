package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/guard/cmdline/powershell"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"

	"github.com/bmatcuk/doublestar/v4"
)

// A cmdlet is recorded as the Unix command that does the same, such as "rm -r x" for "Remove-Item x -Recurse".
// So one set of rules, warnings and checkpoints serves both shells.

// powerShell records the commands of a PowerShell line.
func (p *parser) powerShell(text string, dirs []string) {
	pipelines, err := powershell.Parse(text)
	if len(text) > maxSpent || len(pipelines) > maxCommands {
		p.line.Err = errTooLarge
		return
	}
	ended := dirs
	for _, pipeline := range pipelines {
		first := len(p.line.Commands)
		for _, stage := range pipeline.Commands {
			c, stageErr := p.stage(stage, dirs, p.line.Commands[first:])
			p.line.Commands = append(p.line.Commands, c)
			err = cmp.Or(err, stageErr)
			succeeded, after := p.move(c) // a pipeline has no shell of its own
			dirs, ended = succeeded, union(ended, after)
		}
		if pipeline.Then != "&&" {
			dirs = ended
		}
		p.line.Chains = append(p.line.Chains, pipeline.Text)
	}
	if err != nil {
		p.blind(err, text, ended)
	}
}

// stage records one command of a pipeline, after those that feed it.
func (p *parser) stage(stage powershell.Command, dirs []string, feeders []*Command) (*Command, error) {
	c := &Command{Dirs: dirs, Spellings: []string{stage.Text}, Windows: true, PowerShell: true}
	outputs, err := p.providerPaths(c, stage.Outputs, true)
	for _, output := range outputs {
		c.Redirects = append(c.Redirects, Redirect{output, true})
	}
	if stage.Name == "" {
		c.Steered = !harmless(strings.ToUpper(stage.Variable))
		c.Spellings = append(c.Spellings, stage.Text)
		return c, err
	}
	if cmdlet, known := powershell.Lookup(stage.Name); known {
		return c, cmp.Or(err, p.cmdlet(c, cmdlet, stage, feeders))
	}
	return c, cmp.Or(err, p.program(c, stage))
}

// program records a command that is not a known cmdlet.
func (p *parser) program(c *Command, stage powershell.Command) (err error) {
	c.Args = []Word{{WindowsName(stage.Name), true}}
	// Windows has a "sort" and a "find" of its own, with other options.
	c.unfamiliar = !among(c.Name(), "git rg")
	for _, arg := range stage.Args {
		if arg.Values == nil {
			err = errors.New("it holds a script block")
		}
		if len(arg.Values) > 1 && strings.HasPrefix(arg.Values[0], "--") {
			arg.Values = []string{strings.Join(arg.Values, ",")}
		}
		for _, value := range arg.Values {
			// PowerShell 5 passes these on in such a way that the program reads other arguments.
			if strings.Contains(value, `"`) || strings.HasSuffix(value, `\`) && strings.ContainsAny(value, " \t") {
				err = fmt.Errorf("%s may not get %s as one argument", c.Name(), value)
			}
			for _, word := range p.wildcards(c, p.home(value)) {
				c.Args = append(c.Args, Word{word.Text, word.Known && len(arg.Values) == 1})
			}
		}
	}
	c.Spellings = append(c.Spellings, quoted(c.Args))
	p.unwrap(c, "")
	return cmp.Or(err, hidesCommands(c, stage.Name))
}

func (p *parser) cmdlet(c *Command, cmdlet powershell.Cmdlet, stage powershell.Command, feeders []*Command) error {
	c.Args, c.Cmdlet = []Word{{cmdlet.Twin, true}}, true
	if arguments, found := strings.CutPrefix(stage.Text, stage.Name); found {
		for name := range strings.FieldsSeq(cmdlet.Names) {
			c.Spellings = append(c.Spellings, name+arguments)
		}
	}
	bound, err := cmdlet.Bind(stage.Args)
	if err != nil {
		return err
	}
	operands, err := p.operands(c, bound)
	if err != nil {
		return err
	}
	switch name := cmdlet.Name(); {
	case len(operands) > 0 || !cmdlet.Takes("path"):
	case name == "select-string": // which opens each file that it is fed
		for _, feeder := range feeders {
			feeder.opened = true
		}
	case len(feeders) > 0:
		return errors.New("the paths that it gives " + name + " are not known until it runs")
	}
	options, err := twinOptions(cmdlet, bound, c)
	for _, option := range options {
		c.Args = append(c.Args, Word{option, true})
	}
	c.Args = append(c.Args, operands...)
	c.Spellings = append(c.Spellings, quoted(c.Args))
	return err
}

// twinOptions gives the Unix command's options and other words, and may pick a closer twin.
func twinOptions(cmdlet powershell.Cmdlet, bound powershell.Bound, c *Command) (options []string, err error) {
	switch kind := strings.ToLower(strings.Join(bound["itemtype"], "")); {
	case kind == "directory":
		c.Args[0].Text = "mkdir"
	case kind != "" && kind != "file":
		return nil, errors.New("it makes a link")
	case strings.ContainsAny(strings.Join(bound["filter"], ""), `/\`):
		return nil, errors.New("its filter holds a path")
	case among(cmdlet.Twin, "cp mv") && len(bound["destination"]) != 1:
		err = errors.New("it does not name one destination")
	}
	if bound.Has("recurse") && cmdlet.Twin != "ls" {
		options = append(options, "-r")
	}
	if bound.Has("force") && among(cmdlet.Twin, "rm cp mv") {
		options = append(options, "-f")
	}
	return append(options, bound["uri"]...), err
}

// operands gives the paths that a cmdlet was given, with a destination last.
func (p *parser) operands(c *Command, bound powershell.Bound) (all []Word, err error) {
	for _, parameter := range [...]string{"path", "filepath", "literalpath", "destination", "outfile"} {
		words, err := p.providerPaths(c, bound[parameter], parameter != "literalpath")
		if err != nil {
			return nil, err
		}
		all = append(all, words...)
	}
	return all, nil
}

// providerPaths reads paths as PowerShell does, to which env: and HKLM: are drives too.
func (p *parser) providerPaths(c *Command, names []string, expand bool) (words []Word, err error) {
	for _, name := range names {
		name = p.home(strings.ReplaceAll(name, `\`, "/"))
		if name == "" || strings.Contains(name[len(filepath.Volume(name)):], ":") || strings.Contains(name, "`") {
			return nil, fmt.Errorf("%q may not be a plain file", name)
		}
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		if expand {
			words = append(words, p.wildcards(c, name)...)
		} else {
			words = append(words, Word{name, true})
		}
	}
	return words, nil
}

func (p *parser) home(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, `~\`) {
		return p.shell.Home + name[1:]
	}
	return name
}

// wildcards gives a word with the names that it matches. On Windows these are found by the program, if at all, so the word stays.
func (p *parser) wildcards(c *Command, word string) []Word {
	words := []Word{{word, true}}
	if !strings.ContainsAny(word, "*?[") {
		return words
	}
	pattern := strings.NewReplacer(`\`, "/", "{", "[{]", "}", "[}]").Replace(word)
	for strings.Contains(pattern, "**") { // which means no more than one star does
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	base, rest := doublestar.SplitPattern(pattern)
	for _, dir := range c.Paths(base) {
		p.listed++
		if p.listed > maxListed || paths.Foreign(dir) {
			return []Word{{Text: word}}
		}
		matches, _ := doublestar.Glob(os.DirFS(dir), rest, doublestar.WithCaseInsensitive())
		if len(matches) > maxFields {
			return []Word{{Text: word}}
		}
		for _, match := range matches {
			words = append(words, Word{filepath.Join(dir, match), true})
		}
	}
	return slices.Compact(words)
}
