package usershell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/proc"
)

// Profile is what the user's start-up files set up. It never changes.
type Profile struct {
	// Functions holds each definition by its name.
	Functions map[string]string
	// Options are those that are on, by bash's names.
	Options []string
	// Path lists the folders that the start-up files add to PATH.
	Path []string

	aliases map[string]string
	// variables are the exported ones that lathe was not started with.
	variables map[string]string
	// forAliases and forFunctions declare the unexported variables that each kind names.
	// Without its own, "rm -r $BUILD/tmp" would be another command.
	forAliases, forFunctions declarations
	// zsh is the program that runs the functions, if bash cannot.
	zsh string
}

// builtins keep their usual meaning, which the gate and lathe's own script rely on.
const builtins = `. : [ builtin cd command command_not_found_handle command_not_found_handler declare echo eval exec exit export
	local popd printf pushd pwd read set shopt source test unset`

func parseProfile(report string, supervisor *proc.Supervisor) (p *Profile, whole bool) {
	p = &Profile{Functions: map[string]string{}, aliases: map[string]string{}, variables: map[string]string{}}
	inherited := map[string]string{}
	exported := map[string]bool{}
	unexported := declarations{}
	for _, entry := range supervisor.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		inherited[name] = value
	}
	withheld := func(name, value string) bool {
		return supervisor.Withhold != nil && supervisor.Withhold(name+"="+value)
	}
	fields := strings.Split(report, "\x00")
	for ; len(fields) >= 3; fields = fields[3:] {
		kind, name, value := fields[0], fields[1], fields[2]
		builtin := slices.Contains(strings.Fields(builtins), name)
		switch kind {
		case "quoted alias":
			value = unquoteAlias(name, value)
			fallthrough
		case "alias":
			value = forBash(value)
			if !builtin && matters(name, value) {
				p.aliases[name] = value
			}
		case "function":
			if !builtin {
				p.Functions[name] = value
			}
		case "option":
			p.Options = append(p.Options, name)
		case "declaration":
			if !exported[name] && lasts(name) && !withheld(name, declaredValue(value)) {
				unexported[name] = value
			}
		case "variable":
			exported[name] = true
			_, known := inherited[name]
			if name == "PATH" {
				p.Path = addedFolders(inherited[name], value)
			} else if !known && !withheld(name, value) && lasts(name) {
				p.variables[name] = value
			}
		case "end":
			p.forAliases = unexported.namedIn(slices.Collect(maps.Values(p.aliases))...)
			p.forFunctions = unexported.namedIn(slices.Collect(maps.Values(p.Functions))...)
			return p, true
		}
	}
	return p, false
}

// Variables lists, as NAME=VALUE, those that a command may get from the profile.
func (p *Profile) Variables() (list []string) {
	for name, value := range p.variables {
		list = append(list, name+"="+value)
	}
	for _, unexported := range []declarations{p.forAliases, p.forFunctions} {
		for name, declaration := range unexported {
			list = append(list, name+"="+declaredValue(declaration))
		}
	}
	return list
}

func addedFolders(before, after string) []string {
	known := filepath.SplitList(before)
	return slices.DeleteFunc(filepath.SplitList(after), func(dir string) bool { return !filepath.IsAbs(dir) || slices.Contains(known, dir) })
}

// unquoteAlias reads what bash's "alias NAME" prints: the name, and the value in single quotes.
func unquoteAlias(name, printed string) string {
	_, quoted, _ := strings.Cut(printed, name+"='")
	return strings.ReplaceAll(strings.TrimSuffix(quoted, "'\n"), `'\''`, "'")
}

// forBash drops the words with which zsh turns off its own corrections and globs.
func forBash(alias string) string {
	return strings.TrimPrefix(strings.TrimPrefix(alias, "nocorrect "), "noglob ")
}

// matters is false of an alias that only adds colour, or a confirmation. With nobody
// to confirm it, "rm -i" would delete nothing and report success.
func matters(name, value string) bool {
	words := strings.Fields(value)
	if len(words) == 0 || words[0] != name {
		return len(words) > 0
	}
	confirms := slices.Contains([]string{"rm", "cp", "mv", "ln"}, name)
	return strings.HasSuffix(value, " ") || slices.ContainsFunc(words[1:], func(word string) bool {
		return !strings.HasPrefix(word, "--color") && (!confirms || strings.Trim(word, "-iIv") != "")
	})
}

// Expand replaces the aliases in a line by what they stand for. The gate
// judges the result and bash runs it, so the two cannot disagree.
func (p *Profile) Expand(line string) string {
	line = withNullDevice(line)
	if len(p.aliases) == 0 {
		return line
	}
	return p.expand(line, nil)
}

// maxNesting bounds aliases inside aliases.
const maxNesting = 8

// expand leaves alone the aliases that are being expanded already, as the shell does.
func (p *Profile) expand(line string, active []string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(active) == maxNesting {
		return line
	}
	found := map[uint]string{}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		for _, word := range call.Args {
			value, isAlias := p.aliases[word.Lit()]
			if isAlias && !slices.Contains(active, word.Lit()) {
				found[word.Pos().Offset()] = word.Lit()
			}
			if !strings.HasSuffix(value, " ") { // a last space makes the next word a command too
				break
			}
		}
		return true
	})
	for _, start := range slices.Backward(slices.Sorted(maps.Keys(found))) {
		name := found[start]
		if rest, intact := strings.CutPrefix(line[start:], name); intact {
			line = line[:start] + p.expand(p.aliases[name], append(active, name)) + rest
		}
	}
	return line
}

// calls reports whether a line may call one of the functions.
func (p *Profile) calls(line string) bool {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n;&|()`'\"", r) }
	for word := range strings.FieldsFuncSeq(line, separates) {
		if p.Functions[word] != "" {
			return true
		}
	}
	return false
}
