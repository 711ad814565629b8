package main

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lathe/bench/internal/scratch"
)

// message is a protocol buffer's fields by number. A number is held as its own varint.
type message map[uint64][][]byte

func decode(data []byte) message {
	m := message{}
	for len(data) > 0 {
		key, n := binary.Uvarint(data)
		value, size := binary.Uvarint(data[n:])
		data = data[n:]
		if key&7 == 2 {
			data, size = data[size:], int(value)
		}
		m[key>>3] = append(m[key>>3], data[:size])
		data = data[size:]
	}
	return m
}

func (m message) text(field uint64) string { return string(slices.Concat(m[field]...)) }

func (m message) numbers(field uint64) (all []int) {
	for data := slices.Concat(m[field]...); len(data) > 0; {
		n, size := binary.Uvarint(data)
		all, data = append(all, int(n)), data[size:]
	}
	return all
}

// occurrence is one place where an indexer found a symbol.
type occurrence struct {
	file, symbol     string
	line, start, end int
	defines          bool
}

func first(numbers []int) int { return append(numbers, 0)[0] }

// semanticdb takes a source root that Scala 2 compiles with the jars of -scala. A name that is written
// depends on the file that defines its symbol.
func semanticdb(home scratch.Home, dir string, t truth) {
	jars := scratch.Must(filepath.Glob(filepath.Join(*scala, "*.jar")))
	out := scratch.Must(os.MkdirTemp(string(home), "scala"))
	plugin := jars[slices.IndexFunc(jars, func(jar string) bool { return strings.Contains(jar, "semanticdb") })]
	home.Run(dir, append([]string{"java", "-cp", strings.Join(jars, ":"), "scala.tools.nsc.Main", "-usejavacp", "-classpath", out, "-nowarn", "-Xsource:3", "-Wconf:any:s", "-d", out,
		"-Xplugin:" + plugin, "-Yrangepos", "-Ystop-after:semanticdb-typer"}, sources(dir, ".scala")...)...)
	var all []occurrence
	homes := map[string]string{}
	for _, file := range sources(out, ".semanticdb") {
		document := decode(decode(scratch.Must(os.ReadFile(filepath.Join(out, file))))[1][0])
		t.nodes[document.text(2)] = document.text(2)
		for _, data := range document[6] {
			o := decode(data)
			span := decode([]byte(o.text(1)))
			all = append(all, occurrence{document.text(2), o.text(2), first(span.numbers(1)), first(span.numbers(2)), first(span.numbers(4)), first(o.numbers(3)) == 2})
			if all[len(all)-1].defines {
				homes[o.text(2)] = document.text(2)
			}
		}
	}
	text := textReader(dir)
	for _, o := range all {
		if name := text(o, o.start, o.end); !o.defines && name != "" && !strings.HasSuffix(o.symbol, "/") && !strings.HasPrefix(o.symbol, "local") {
			t.use(o.file, homes[o.symbol], name)
		}
	}
}

// textReader returns a function that gives part of an occurrence's line, or the rest of its file.
func textReader(dir string) func(o occurrence, start, end int) string {
	files := map[string][]string{}
	return func(o occurrence, start, end int) string {
		if files[o.file] == nil {
			files[o.file] = strings.SplitAfter(string(scratch.Must(os.ReadFile(filepath.Join(dir, o.file)))), "\n")
		}
		lines := files[o.file][o.line:]
		if end < 0 {
			return strings.Join(lines[:min(len(lines), 60)], "")[min(start, len(lines[0])):]
		}
		return lines[0][min(start, end, len(lines[0])):min(end, len(lines[0]))]
	}
}

// scip asks rust-analyzer, in the caller's environment. A path depends on the last module that it
// goes through.
func scip(home scratch.Home, dir string, t truth) {
	out := filepath.Join(string(home), "index.scip")
	cmd := exec.Command(*rustAnalyzer, "scip", dir, "--output", out) //nolint:noctx // a benchmark
	cmd.Env = append(os.Environ(), "CARGO_TARGET_DIR="+filepath.Join(string(home), "target"))
	scratch.Must(cmd.Output())
	var all []occurrence
	homes, modules := map[string]string{}, map[occurrence]bool{}
	for _, data := range decode(scratch.Must(os.ReadFile(out)))[2] {
		document := decode(data)
		t.nodes[document.text(1)] = document.text(1)
		for _, data := range document[2] {
			m := decode(data)
			span := m.numbers(1)
			o := occurrence{document.text(1), m.text(2), span[0], span[1], span[len(span)-1], first(m.numbers(3))&1 == 1}
			// Each crate of a package has the same name for its root, which the library keeps.
			if o.defines && !strings.HasPrefix(homes[o.symbol], "src/lib") {
				homes[o.symbol] = o.file
			}
			all = append(all, o)
			if strings.HasSuffix(o.symbol, "/") {
				modules[occurrence{file: o.file, line: o.line, start: o.start}] = true
			}
		}
	}
	text := textReader(dir)
	for _, o := range all {
		switch {
		case o.defines || strings.HasPrefix(o.symbol, "local"):
		case !strings.HasSuffix(o.symbol, "/"):
			t.named(o.file, homes[o.symbol], text(o, o.start, o.end))
		case endsPath(o, text(o, o.end, -1), modules):
			t.add(o.file, homes[o.symbol])
		}
	}
}

// endsPath reports whether some path goes through no further module after this one.
func endsPath(o occurrence, after string, modules map[occurrence]bool) bool {
	if !strings.HasPrefix(after, "::") {
		return !strings.HasPrefix(after, ")") // pub(crate) is no path
	}
	depth, previous := 0, ""
	for _, span := range regexp.MustCompile(`\w+|\S`).FindAllStringIndex(after, -1)[2:] {
		token := after[span[0]:span[1]]
		next := occurrence{file: o.file, line: o.line + strings.Count(after[:span[0]], "\n"), start: span[0] - strings.LastIndexByte(after[:span[0]], '\n') - 1}
		if next.line == o.line {
			next.start += o.end
		}
		startsItem := depth == 0 || depth == 1 && (previous == "{" || previous == ",")
		previous = token
		switch {
		case token == "{":
			depth++
		case token == "}":
			depth--
		case startsItem && (token == "self" || !modules[next]):
			return true
		}
		if depth == 0 {
			break
		}
	}
	return false
}
