package cmdline

import (
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

// Class is how much is known of what a command does.
type Class int

// The classes.
const (
	Other    Class = iota // it may do anything
	ReadOnly              // it only reads the paths in its Usage
	Filing                // it only makes, copies or moves the paths in its Usage
)

// Access is what a command does with a path.
type Access int

// The kinds of access.
const (
	Quoted   Access = iota // a word that may be a path and is not known to be opened, as in inline code
	Mention                // an argument that may be a path, to a program that is not known
	Look                   // names and sizes, not content
	Read                   // content
	ReadTree               // content, and that of everything below
	Write                  // replaces or adds to the content
	Remove                 // the path and everything below
)

// Use is one path that a command touches.
type Use struct {
	// Path is absolute but not cleaned, since "link/.." is not ".".
	Path   string
	Access Access
}

// Usage is what one command does, its redirections aside.
type Usage struct {
	Class Class
	Uses  []Use
	// Follows says that it follows the symbolic links that it comes across.
	Follows bool
	// Unknown says that an argument is not known until the line runs.
	Unknown bool
}

// program describes a program that only reads.
type program struct {
	access Access
	// acts are the options with which it does more than read.
	acts string
	// valued are the options whose value is not a path.
	valued string
	// here says that with no path it reads the working folder.
	here bool
}

// Reads reports whether a program's job is to read the files that it is given.
func Reads(name string) bool {
	_, reads := reader(name)
	return reads
}

func reader(name string) (program, bool) {
	switch name {
	case "cat", "tac", "nl", "cmp", "comm", "rev", "fold", "strings", "od", "hexdump":
		return program{access: Read}, true
	case "md5sum", "sha1sum", "sha256sum", "shasum":
		return program{access: Read, acts: "-c --check"}, true
	case "head", "tail":
		return program{access: Read, valued: "-n -c"}, true
	case "cut", "paste", "column":
		return program{access: Read, valued: "-d -f -c -s"}, true
	case "wc":
		return program{access: Read, acts: "--files0-from"}, true
	case "sort":
		return program{access: Read, acts: "-o -T --output --compress-program --files0-from --temporary-directory", valued: "-t -k"}, true
	case "uniq", "sed", "jq", "awk":
		return program{access: Read}, true
	case "file":
		return program{access: Look, acts: "-C -f -m --compile --files-from --magic-file"}, true
	case "diff":
		return program{access: ReadTree}, true
	case "grep", "egrep", "fgrep":
		return program{access: ReadTree, valued: "-e -m -A -B -C --regexp --include --exclude --exclude-dir"}, true
	case "rg":
		return program{access: ReadTree, acts: "-z --pre --search-zip --hostname-bin", valued: "-e -g -t -T -m -A -B -C --regexp --glob --type", here: true}, true
	case "ls":
		return program{access: Look, here: true}, true
	case "tree":
		return program{access: Look, acts: "-o -R --fromfile", valued: "-L -I -P", here: true}, true
	case "du":
		return program{access: Look, acts: "-X --files0-from --exclude-from", here: true}, true
	case "stat", "realpath", "readlink", "cd", "test", "[":
		return program{access: Look}, true
	}
	return program{}, false
}

// Usage says what c does.
func (c *Command) Usage() Usage {
	if len(c.Args) == 0 {
		if c.Steered {
			return Usage{}
		}
		return Usage{Class: ReadOnly}
	}
	u := c.usage(c.Name(), c.Texts()[1:])
	u.Unknown = u.Unknown || slices.ContainsFunc(c.Args, func(w Word) bool {
		return !w.Known && (c.Name() != "echo" || !among(w.Text, "$PATH $USER $SHELL $LANG $GOPATH $VIRTUAL_ENV"))
	})
	for i := range u.Uses {
		if c.opened && u.Uses[i].Access == Look {
			u.Uses[i].Access, u.Follows = ReadTree, true
		}
	}
	// "./ls" is not ls, and "LD_PRELOAD=x ls" is not either.
	dir := filepath.Dir(c.Args[0].Text)
	isSystemProgram := c.Args[0].Text == c.Name() || dir == "/bin" || dir == "/usr/bin"
	if !isSystemProgram || u.Unknown || c.Steered || c.Function || c.unfamiliar {
		u.Class = Other
	}
	return u
}

func (c *Command) usage(name string, args []string) (u Usage) {
	add := func(access Access, paths ...string) { c.use(&u, access, paths...) }
	_, operands := split(args, "")
	switch name {
	case "echo", "pwd", "true", "false", ":", "which", "type", "basename", "dirname", "tr", "seq", "sleep", "uname", "whoami", "id", "nproc":
		return Usage{Class: ReadOnly}
	case "printf":
		return Usage{Class: classIf(len(args) > 0 && !strings.HasPrefix(args[0], "-v"), ReadOnly)}
	case "date":
		return Usage{Class: classIf(!slices.ContainsFunc(args, func(a string) bool { return a != "-u" && !strings.HasPrefix(a, "+") }), ReadOnly)}
	case "command":
		if len(args) == 2 && strings.EqualFold(args[0], "-v") {
			return Usage{Class: ReadOnly}
		}
	case "git":
		return c.git(args)
	case "find":
		return c.find(args)
	case "rm", "unlink", "shred":
		add(Remove, operands...)
		return u
	case "mkdir", "touch", "tee", "truncate":
		add(Write, operands...)
		u.Class = classIf((name == "mkdir" || name == "touch") && only(args, "p"), Filing)
		return u
	case "cp", "mv":
		if len(operands) < 2 || Has(args, "-t --target-directory") {
			break
		}
		sources, target := operands[:len(operands)-1], operands[len(operands)-1]
		add(ReadTree, sources...)
		for _, source := range sources {
			if name == "mv" {
				add(Write, source)
			}
			if slices.ContainsFunc(c.Paths(target), isDir) {
				add(Write, target+"/"+filepath.Base(source))
			} else {
				add(Write, target)
			}
		}
		// A folder that is merged into another writes paths that the line does not name.
		merges := slices.ContainsFunc(u.Uses, func(use Use) bool { return name == "cp" && use.Access == Write && isDir(use.Path) })
		u.Class = classIf(only(args, "rRapfnv") && !merges, Filing)
		return u
	}
	if p, ok := reader(name); ok {
		return c.read(name, p, args)
	}
	add(Mention, optionValues(args)...)
	add(Mention, operands...)
	for i, arg := range args[min(1, len(args)):] { // paths in inline code: python -c "open('x')"
		if among(args[i], "-c -e -p --eval") && !shell(name) {
			add(Quoted, strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" \t\n'\"`(),;<>|", r) })...)
		}
	}
	return u
}

func (c *Command) read(name string, p program, args []string) Usage {
	options, operands := split(args, p.valued)
	u := Usage{Class: classIf(!Has(options, p.acts), ReadOnly)}
	switch name {
	case "grep", "egrep", "fgrep", "rg":
		// Where an option may give the pattern, no operand can be ruled out as a path.
		if len(operands) > 0 && !Has(options, "-e -f --regexp --file --files") && !strings.Contains(strings.Join(args[:slices.Index(args, operands[0])], " "), "--exclude-f") {
			operands = operands[1:]
		}
		u.Follows = name == "rg" && Has(options, "-L --follow") || Has(options, "-R -S --dereference-recursive")
		if name != "rg" && !Has(options, "-r -R -d --recursive --dereference-recursive --directories") {
			p.access = Read
		}
		p.here = p.access == ReadTree
	case "sed":
		if Has(options, "-i -I --in-place") {
			p.access = Write
		}
		u.Class = classIf(only(options, "nEr") && len(operands) > 0 && printsOnly(operands[0]), ReadOnly)
		if u.Class == ReadOnly {
			operands = operands[1:]
		}
	case "awk":
		if files, ok := awkFiles(args); ok {
			options, operands = nil, files
		} else {
			u.Class = Other
		}
	case "jq": // a filter can read the environment, and other files
		filter := strings.ToLower(strings.Join(args, " "))
		u.Class = classIf(only(options, "rcejsS") && !strings.Contains(filter, "env") && !strings.Contains(filter, "import") && !strings.Contains(filter, "include"), ReadOnly)
	case "uniq": // its second operand is a file to write
		u.Class = classIf(len(operands) < 2, ReadOnly)
	case "test", "[":
		u.Class = classIf(!slices.Contains(args, "-v") && !slices.Contains(args, "-R"), ReadOnly)
	case "cd":
		u.Class = classIf(len(args) == 1 && !strings.HasPrefix(args[0], "-"), ReadOnly)
	case "diff":
		u.Follows = true
	case "ls", "du", "tree":
		u.Follows = name == "tree" && Has(options, "-l") || Has(options, "-L --dereference")
	}
	// An option's value may pass for an operand, so only a path that exists counts as one.
	if p.here && !slices.ContainsFunc(operands, func(operand string) bool { return slices.ContainsFunc(c.Paths(operand), exists) }) {
		operands = append(operands, ".")
	}
	c.use(&u, p.access, operands...)
	c.use(&u, Read, optionValues(slices.DeleteFunc(options, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return among(name, p.valued) || among(option[:2], p.valued)
	}))...)
	return u
}

func (c *Command) use(u *Usage, access Access, names ...string) {
	for _, name := range names {
		if name == "" || name == "-" || name == "/dev/null" || len(name) > 1024 {
			continue
		}
		meanings := c.Paths(name)
		u.Unknown = u.Unknown || !filepath.IsAbs(name) && len(meanings) < len(c.Dirs)
		for _, path := range meanings {
			// In "npm run build", the word is not the folder of that name.
			if access > Mention || strings.Contains(filepath.ToSlash(name), "/") || !isDir(path) {
				u.Uses = append(u.Uses, Use{path, access})
			}
		}
	}
}

// Paths are the absolute paths that name may mean to c, one for each known folder.
func (c *Command) Paths(name string) []string {
	if filepath.IsAbs(name) {
		return []string{asOpened(name)}
	}
	var paths []string
	for _, dir := range c.Dirs {
		if dir != "" {
			paths = append(paths, asOpened(dir+"/"+name))
		}
	}
	return paths
}

// asOpened cleans a path on Windows, which takes "link/.." for "." and has many spellings.
func asOpened(path string) string {
	if filepath.OnWindows {
		return filepath.Clean(path)
	}
	return path
}

// A line that nobody has approved yet must not make lathe contact another machine.
func exists(path string) bool { return !paths.Foreign(path) && paths.Exists(path) }
func isDir(path string) bool  { return !paths.Foreign(path) && paths.IsDir(path) }

func classIf(ok bool, class Class) Class {
	if ok {
		return class
	}
	return Other
}
