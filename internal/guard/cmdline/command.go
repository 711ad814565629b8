package cmdline

import "strings"

// Command is one simple command. It has no Args when it only assigns or redirects.
type Command struct {
	// Args are the words after expansion, less any harmless wrapper such as "nice".
	Args []Word
	// Spellings are the command as it was written, with and without those wrappers.
	Spellings []string
	// Steered says that the command sets a variable which may change what runs.
	Steered   bool
	Redirects []Redirect
	// Dirs are the folders that it may run in. "" stands for an unknown one.
	Dirs []string
	// Suspected marks a command that was found inside another's arguments, as
	// after "sudo" or "bash -c". It can be denied; allowing it allows nothing.
	Suspected bool
	// Function says that it calls one of the user's own, which nothing is known of by its name. That may change the folder if it moves.
	Function, moves bool
	// Windows says that it runs there, PowerShell that that shell runs it, and Cmdlet that Args are those of its Unix twin.
	Windows, PowerShell, Cmdlet bool
	// unfamiliar says that it may not be the Unix program of that name, and opened that a later command opens the files that it lists.
	unfamiliar, opened bool
}

// Word is one argument.
type Word struct {
	// Text is the value if Known, and otherwise the best guess at it.
	Text  string
	Known bool
}

// Redirect connects a command to a file.
type Redirect struct {
	Target Word
	Writes bool
}

// IsSocket reports whether bash would open a connection for it.
func (r Redirect) IsSocket() bool {
	return strings.HasPrefix(r.Target.Text, "/dev/tcp/") || strings.HasPrefix(r.Target.Text, "/dev/udp/")
}

// Name is the program without its folder, or "" if there is none.
func (c *Command) Name() string {
	if len(c.Args) == 0 {
		return ""
	}
	return ProgramName(c.Args[0].Text)
}

// String is the command as it was written.
func (c *Command) String() string {
	if len(c.Spellings) > 0 {
		return c.Spellings[0]
	}
	return join(c.Args)
}

// IsShell reports whether the command is a shell that reads its commands from its input.
func (c *Command) IsShell() bool {
	_, operands := c.Program()
	return shell(c.Name()) && len(operands) == 0
}

// Fed reports whether another program, such as xargs or find, supplies its last arguments.
func (c *Command) Fed() bool { return len(c.Args) > 0 && c.Args[len(c.Args)-1] == Word{} }

// Texts are the values of the arguments, the program included.
func (c *Command) Texts() []string { return texts(c.Args) }

func texts(words []Word) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = word.Text
	}
	return out
}

func join(words []Word) string { return strings.Join(texts(words), " ") }

// quoted spells words so that no two lists of them read the same.
func quoted(words []Word) string {
	out := texts(words)
	for i, text := range out {
		if !words[i].Known || text == "" || strings.ContainsAny(text, " \t\n") {
			out[i] = "'" + text + "'"
		}
	}
	return strings.Join(out, " ")
}
