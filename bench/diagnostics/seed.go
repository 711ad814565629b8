package main

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lathe/bench/internal/scratch"
	"lathe/internal/code"
)

// fault is a file with one line spoilt.
type fault struct{ kind, path, line, text string }

// place is a line, counted from 0.
type place struct {
	path string
	line int
}

// function is one whose name is defined once, and called from another file. Calls are found by their text, not by lathe's graph.
type function struct {
	name    string
	defined place
	calls   []place
}

type seeder struct {
	random    *rand.Rand
	lines     map[string][]string
	functions []function
	count     int
}

var call = regexp.MustCompile(`\b(\w+)\(`)

func newSeeder(root string, files []string, random *rand.Rand) *seeder {
	s := &seeder{random: random, lines: map[string][]string{}}
	definitions, calls := map[string]int{}, map[string][]place{}
	for _, path := range files {
		text := string(scratch.Must(os.ReadFile(filepath.Join(root, path))))
		s.lines[path] = strings.Split(text, "\n")
		for _, d := range code.Definitions(context.Background(), path, text) {
			definitions[d.Name]++
			if d.Kind == "function" || d.Kind == "method" {
				s.functions = append(s.functions, function{name: d.Name, defined: place{path, int(d.Line) - 1}})
			}
		}
		inDocstring := false
		for i, line := range s.lines[path] {
			inDocstring = inDocstring != (strings.Count(line, `"""`)%2 == 1)
			if inDocstring || isComment(line) {
				continue
			}
			for _, match := range call.FindAllStringSubmatch(line, -1) {
				calls[match[1]] = append(calls[match[1]], place{path, i})
			}
		}
	}
	for i, f := range s.functions {
		s.functions[i].calls = slices.DeleteFunc(slices.Clone(calls[f.name]), func(p place) bool { return p.path == f.defined.path })
	}
	s.functions = slices.DeleteFunc(s.functions, func(f function) bool {
		return definitions[f.name] > 1 || len(f.calls) == 0 || strings.HasPrefix(f.name, "__")
	})
	return s
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc([]string{"//", "/*", "* ", "#"}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// newParameters are, by language, more than any call could fill by chance.
var newParameters = map[string]string{".go": "za, zb chan int, ", ".py": "za, zb, zc, ", ".ts": "za: symbol, zb: symbol, ", ".rs": "za: [u8; 7], "}

// next takes the kinds of fault in turn.
func (s *seeder) next() fault {
	for {
		f := s.functions[s.random.IntN(len(s.functions))]
		caller := f.calls[s.random.IntN(len(f.calls))]
		name := `\b` + f.name
		var made fault
		switch s.count % 4 {
		case 0:
			made = s.spoil("renamed definition", f.defined, "("+name+`)\b`, "${1}Zz")
		case 1:
			made = s.spoil("new parameter", f.defined, "("+name+`(?:<.*>)?\()(?:((?:&|&mut |mut )?self|cls)\b,?|(\w|\)))`, "${1}${2}\x00"+newParameters[*extension]+"${3}")
		case 2:
			made = s.spoil("misspelt call", caller, "("+name+`)\(`, "${1}Zz(")
		default:
			made = s.spoil("extra arguments", caller, "("+name+`\()`, "${1}0, 0, 0, 0, 0, 0, 0, 0, ")
		}
		if made.text != "" {
			s.count++
			return made
		}
	}
}

// spoil makes one replacement in a line. A zero byte in it stands for a comma, unless it follows a bracket.
func (s *seeder) spoil(kind string, at place, pattern, replacement string) fault {
	lines := slices.Clone(s.lines[at.path])
	re := regexp.MustCompile(pattern)
	found := re.FindString(lines[at.line])
	if found == "" {
		return fault{}
	}
	spoilt := strings.NewReplacer("(\x00", "(", "\x00", ", ").Replace(re.ReplaceAllString(found, replacement))
	lines[at.line] = strings.Replace(lines[at.line], found, spoilt, 1)
	return fault{kind, at.path, strings.TrimSpace(lines[at.line]), strings.Join(lines, "\n")}
}
