package main

import (
	"bufio"
	_ "embed" // for the oracles in other languages
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf16"

	"lathe/bench/internal/scratch"
)

var (
	//go:embed Roslyn.cs
	roslynSource string
	//go:embed swift.py
	swiftScript string
)

// sources returns the files of one extension below dir, relative to it.
func sources(dir, extension string) (files []string) {
	scratch.Check(filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
		if filepath.Ext(file) == extension {
			files = append(files, relative(dir, file))
		}
		return err
	}))
	return files
}

// readTable takes lines of one file, and then of a file, a defining file and a name. A fourth column
// marks an edge that is neither required nor wrong.
func (t truth) readTable(table []byte) {
	for line := range strings.Lines(string(table)) {
		switch row := strings.Split(strings.TrimSpace(line), "\t"); len(row) {
		case 1:
			t.nodes[row[0]] = row[0]
		case 3:
			t.use(row[0], row[1], row[2])
		default:
			t.tolerated[edge{row[0], row[1]}] = true
		}
	}
}

// roslyn takes the folder of one C# project. A name depends on every file that declares its symbol.
func roslyn(home scratch.Home, dir string, t truth) {
	glob := func(pattern string) []string { return scratch.Must(filepath.Glob(filepath.Join(*dotnet, pattern))) }
	compiler := glob("sdk/*/Roslyn/bincore")[0]
	work := scratch.Must(os.MkdirTemp(string(home), "roslyn"))
	run := []string{"env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", filepath.Join(*dotnet, "dotnet"), "exec"}
	scratch.Check(os.WriteFile(filepath.Join(work, "Roslyn.cs"), []byte(roslynSource), 0o600))
	compile := []string{filepath.Join(compiler, "csc.dll"), "-nologo", "-out:Roslyn.dll", "Roslyn.cs"}
	for _, library := range []string{"Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"} {
		scratch.Check(os.Symlink(filepath.Join(compiler, library), filepath.Join(work, library)))
		compile = append(compile, "-r:"+library)
	}
	for _, library := range glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll") {
		compile = append(compile, "-r:"+library)
	}
	home.Run(work, append(run, compile...)...)
	measure := []string{"--runtimeconfig", filepath.Join(compiler, "csc.runtimeconfig.json"), filepath.Join(work, "Roslyn.dll")}
	t.readTable(home.Run(dir, append(append(run, measure...), strings.Fields(*defines)...)...).Stdout)
}

// swift takes the folder of one module.
func swift(home scratch.Home, dir string, t truth) {
	t.readTable(home.Run(dir, *python, "-c", swiftScript).Stdout)
}

// gcc follows the includes of each .c file that preprocesses here, with the flags of -cflags.
func gcc(home scratch.Home, dir string, t truth) {
	marker := regexp.MustCompile(`^# \d+ "(.*)"( 1)?`)
	directive := regexp.MustCompile(`^#include (["<].*[">])`)
	type include struct{ from, spelling string }
	var includes []include
	found := map[include]string{} // a header that is skipped for its guard is known from where it was entered
	for _, source := range sources(dir, ".c") {
		out, err := home.Command(dir, append(append([]string{"gcc", "-E", "-dI"}, strings.Fields(*cflags)...), source)...).Output()
		if err != nil {
			continue // for another platform
		}
		current, last := "", include{}
		for line := range strings.Lines(string(out)) {
			if m := directive.FindStringSubmatch(line); m != nil {
				last = include{current, m[1]}
				includes = append(includes, last)
			} else if m := marker.FindStringSubmatch(line); m != nil {
				current = filepath.Clean(m[1])
				if filepath.IsLocal(current) && current[0] != '<' {
					t.nodes[current] = current
				}
				if m[2] != "" {
					found[include{filepath.Dir(last.from), last.spelling}] = current
					found[include{"", last.spelling}] = current
				}
			}
		}
	}
	for _, i := range includes {
		if to, ok := found[include{filepath.Dir(i.from), i.spelling}]; ok {
			t.add(i.from, to)
		} else {
			t.add(i.from, found[include{"", i.spelling}])
		}
	}
}

// dart takes the folder of one package, and asks the analysis server where each directive leads.
func dart(home scratch.Home, dir string, t truth) {
	name := regexp.MustCompile(`(?m)^name: *(\w+)`).FindSubmatch(scratch.Must(os.ReadFile(filepath.Join(dir, "pubspec.yaml"))))[1]
	packages := filepath.Join(string(home), "package_config.json")
	scratch.Check(os.WriteFile(packages, fmt.Appendf(nil, `{"configVersion": 2, "packages": [{"name": %q, "rootUri": "file://%s", "packageUri": "lib/"}]}`, name, dir), 0o600))
	server := home.Command(dir, *dartTool, "language-server", "--protocol=analyzer", "--packages="+packages)
	in := scratch.Must(server.StdinPipe())
	out := json.NewDecoder(bufio.NewReader(scratch.Must(server.StdoutPipe())))
	scratch.Check(server.Start())
	type navigation struct {
		Files   []string
		Targets []struct{ FileIndex int }
		Regions []struct {
			Offset, Length int
			Targets        []int
		}
	}
	ask := func(method string, params map[string]any) navigation {
		scratch.Check(json.NewEncoder(in).Encode(map[string]any{"id": "1", "method": method, "params": params}))
		for {
			var reply struct {
				ID     string
				Result navigation
			}
			scratch.Check(out.Decode(&reply))
			if reply.ID != "" {
				return reply.Result
			}
		}
	}
	ask("analysis.setAnalysisRoots", map[string]any{"included": []string{dir}, "excluded": []string{}})
	files := sources(dir, ".dart")
	for _, file := range files {
		t.nodes[file] = file
	}
	for _, file := range files {
		text := utf16.Encode([]rune(string(scratch.Must(os.ReadFile(filepath.Join(dir, file))))))
		found := ask("analysis.getNavigation", map[string]any{"file": filepath.Join(dir, file), "offset": 0, "length": len(text)})
		for _, region := range found.Regions {
			written := string(utf16.Decode(text[region.Offset : region.Offset+region.Length]))
			before := string(utf16.Decode(text[max(region.Offset-200, 0):region.Offset]))
			to := relative(dir, found.Files[found.Targets[region.Targets[0]].FileIndex])
			if strings.ContainsAny(written, `'"`) {
				t.add(file, to)
			} else if !strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], "//") {
				t.named(file, to, written)
			}
		}
	}
	ask("server.shutdown", nil)
	scratch.Check(server.Wait())
}
