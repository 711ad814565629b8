package index

import (
	"path"
	"slices"
	"strings"

	"lathe/internal/code/lang"
	"lathe/internal/code/syntax"
)

// Chunk is the unit that a search ranks: a definition without those inside it, or a stretch of lines
// between definitions.
type Chunk struct {
	Symbol     int32 // index in the file's symbols, or syntax.Top
	Start, End int32 // lines
	Length     int32 // in words
	NameLength int32
	Minor      bool // no body of its own: a prototype, a value or lines outside any definition
	Test       bool // a test inside the file that it tests
}

// stretch is the most lines in a chunk that is no definition.
const stretch = 40

// divide returns a file's chunks and the chunk of each line.
func divide(name string, file *syntax.File, lines *syntax.Lines) (chunks []Chunk, owners []int32) {
	owners = make([]int32, lines.Count()+1)
	for i := range owners {
		owners[i] = -1
	}
	for i := range file.Symbols {
		s := &file.Symbols[i]
		end := min(s.End, lines.Count())
		if s.Kind == syntax.Field && s.Parent != syntax.Top || s.Line > end {
			continue
		}
		for line := s.Start; line <= end; line++ {
			owners[line] = int32(len(chunks))
		}
		chunks = append(chunks, Chunk{Symbol: int32(i), Start: s.Start, End: end,
			Minor: s.Declared || s.Kind == syntax.Constant || s.Kind == syntax.Variable && end-s.Line < 5, Test: inlineTest(name, s)})
	}
	open := -1
	for line := int32(1); line <= lines.Count(); line++ {
		if owners[line] >= 0 {
			open = -1
			continue
		}
		if lines.Trimmed(line) == "" {
			continue
		}
		if open < 0 || line-chunks[open].Start >= stretch {
			open = len(chunks)
			chunks = append(chunks, Chunk{Symbol: syntax.Top, Start: line, Minor: true})
		}
		owners[line] = int32(open)
		chunks[open].End = line
	}
	return chunks, owners
}

// inlineTest recognises the tests that Rust keeps in the file that they test.
func inlineTest(file string, s *syntax.Symbol) bool {
	return lang.Of(file).Has(lang.InlineTests) && (strings.HasPrefix(s.Name, "test_") || slices.ContainsFunc([]string{"tests", "test"}, func(module string) bool {
		return strings.HasPrefix(s.Qualified()+".", module+".")
	}))
}

// Role says what a file is for, as far as its name and first lines tell.
type Role uint8

// The roles, from most to least likely to be what a question is about.
const (
	Source Role = iota
	Example
	Vendored
	Generated
	Test
	Document
	Data
	Skipped // binary, minified or too large
)

// RoleOf judges by the path alone.
func RoleOf(file string) Role {
	dir, name := path.Split(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	switch language := lang.Of(file); {
	case language.Family == lang.Prose:
		return Document
	case language.Family == lang.Data || language.Has(lang.Configuration):
		return Data
	case strings.HasPrefix(stem, "test_") || stem == "tests" || stem == "conftest" ||
		hasSuffix(stem, "_test", "_tests", "_spec", ".test", ".spec", ".test-d", "Test", "Tests", "_unittest", "-test"):
		return Test
	}
	role := Source
	for part := range strings.SplitSeq(strings.ToLower(dir), "/") {
		switch part {
		case "test", "tests", "__tests__", "spec", "testdata", "fixtures", "__mocks__", "e2e", "androidtest":
			return Test
		case "examples", "demo", "demos", "samples", "doc", "docs", "bench", "benches", "benchmark", "benchmarks":
			role = Example
		case "vendor", "vendored", "_vendor", "third_party", "thirdparty", "external":
			role = Vendored
		case "java", "kotlin":
			return role // the rest is a package name
		}
	}
	return role
}

func roleOf(file, text string) Role {
	role := RoleOf(file)
	dense := len(text) > 2000 && len(text) > 400*(strings.Count(text, "\n")+1)
	head := text[:min(len(text), 600)]
	switch {
	case dense && lang.Of(file).Has(lang.Minified), hasSuffix(file, ".min.js", ".min.css", ".js.map", ".css.map"):
		return Skipped
	case role == Source && (strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated")):
		return Generated
	}
	return role
}

// mostlyTests recognises a test file whose name does not say so.
func mostlyTests(file *syntax.File) bool {
	functions, tests := 0, 0
	for i := range file.Symbols {
		if s := &file.Symbols[i]; s.Kind.Callable() {
			functions++
			if strings.HasPrefix(s.Name, "test_") && !strings.Contains(s.Container, "tests") { // not Rust's inline tests
				tests++
			}
		}
	}
	return tests > 1 && 3*tests > functions
}

func hasSuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

// Stem is the name by which other files import a file: its own, or its folder's if it stands for that.
func Stem(file string) string {
	dir, name := path.Split(file)
	switch stem, _, _ := strings.Cut(name, "."); {
	case dir != "" && (stem == "index" || stem == "__init__" || stem == "mod"):
		return path.Base(dir)
	case stem == "":
		return name
	default:
		return stem
	}
}

// IsTestInput reports whether a file is there for tests to read, even if it looks like code.
func IsTestInput(file string) bool { return strings.Contains("/"+file, "/testdata/") }
