package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lathe/bench/internal/scratch"
)

type goPackage struct {
	Dir, ImportPath, Export string
	GoFiles, CgoFiles       []string
	Imports                 []string
	ImportMap               map[string]string
	DepOnly                 bool
}

// goPackages uses the caller's environment, for its module cache.
func goPackages(dir string, flags ...string) (packages []goPackage) {
	cmd := exec.Command("go", slices.Concat([]string{"list", "-e", "-json"}, flags, []string{"./..."})...) //nolint:noctx // a benchmark
	cmd.Dir = dir
	for in := json.NewDecoder(bytes.NewReader(scratch.Must(cmd.Output()))); in.More(); {
		var p goPackage
		scratch.Check(in.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}

func relative(dir string, file ...string) string {
	return scratch.Must(filepath.Rel(dir, filepath.Join(file...)))
}

// goList compares packages. An import counts for any of the files that this platform builds.
func goList(_ scratch.Home, dir string, t truth) {
	packages := goPackages(dir)
	known := map[string]bool{}
	for _, p := range packages {
		for _, file := range slices.Concat(p.GoFiles, p.CgoFiles) {
			t.nodes[relative(dir, p.Dir, file)] = p.ImportPath
			known[p.ImportPath] = true
		}
	}
	for _, p := range packages {
		for _, imported := range p.Imports {
			if known[imported] {
				t.edges[edge{p.ImportPath, imported}] = true
			}
		}
	}
}

// goTypes compares files: one depends on another of its own or an imported package if it uses a name,
// field or method that the other declares, or imports that package blank.
func goTypes(_ scratch.Home, dir string, t truth) {
	packages := goPackages(dir, "-deps", "-export")
	byPath := map[string]goPackage{}
	for _, p := range packages {
		byPath[p.ImportPath] = p
		for _, file := range p.GoFiles {
			if !p.DepOnly && len(p.CgoFiles) == 0 {
				t.nodes[relative(dir, p.Dir, file)] = relative(dir, p.Dir, file)
			}
		}
	}
	for _, p := range packages {
		if p.DepOnly {
			continue
		}
		find := func(path string) goPackage {
			if mapped := p.ImportMap[path]; mapped != "" {
				path = mapped
			}
			return byPath[path]
		}
		set := token.NewFileSet()
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
		var files []*ast.File
		visible := map[[2]string]bool{}
		for _, name := range p.GoFiles {
			file := scratch.Must(parser.ParseFile(set, filepath.Join(p.Dir, name), nil, 0))
			files = append(files, file)
			visible[[2]string{name, p.ImportPath}] = true
			for _, spec := range file.Imports {
				imported := find(scratch.Must(strconv.Unquote(spec.Path.Value)))
				visible[[2]string{name, imported.ImportPath}] = true
				for _, target := range imported.GoFiles {
					if spec.Name != nil && spec.Name.Name == "_" {
						t.add(relative(dir, p.Dir, name), relative(dir, imported.Dir, target))
					}
				}
			}
		}
		open := func(path string) (io.ReadCloser, error) { return os.Open(find(path).Export) }
		config := types.Config{Importer: importer.ForCompiler(set, "gc", open), Error: func(error) {}}
		_, _ = config.Check(p.ImportPath, set, files, info) // what does check is enough
		for use, object := range info.Uses {
			from := filepath.Base(set.File(use.Pos()).Name())
			if object.Pkg() != nil && object.Pos().IsValid() && visible[[2]string{from, find(object.Pkg().Path()).ImportPath}] {
				t.use(relative(dir, p.Dir, from), relative(dir, find(object.Pkg().Path()).Dir, filepath.Base(set.File(object.Pos()).Name())), use.Name)
			}
		}
	}
}

// typescript reads why the compiler took in each file of the folder's tsconfig.json.
func typescript(home scratch.Home, dir string, t truth) {
	out, _ := home.Command(dir, *tsc, "--listFilesOnly", "--explainFiles").Output() // it fails for missing packages, and still explains
	reason := regexp.MustCompile(`^\s+(?:Imported|Referenced) via .* from file '([^']+)'`)
	file := ""
	var found []edge
	for line := range strings.Lines(string(out)) {
		if m := reason.FindStringSubmatch(line); m != nil {
			found = append(found, edge{m[1], file})
		} else if line[0] != ' ' {
			file = strings.TrimSpace(line)
			if filepath.IsLocal(file) && !strings.Contains(file, "node_modules") {
				t.nodes[file] = file
			}
		}
	}
	for _, e := range found {
		t.add(e.From, e.To)
	}
}

// grimp takes the folder of a package.
func grimp(home scratch.Home, dir string, t truth) {
	const script = `import grimp, json, sys
graph = grimp.build_graph(sys.argv[1], cache_dir=None)
json.dump({m: list(graph.find_modules_directly_imported_by(m)) for m in graph.modules}, sys.stdout)`
	var imports map[string][]string
	scratch.Check(json.Unmarshal(home.Run(filepath.Dir(dir), *python, "-P", "-c", "import sys; sys.path.insert(0, '.')\n"+script, filepath.Base(dir)).Stdout, &imports))
	files := map[string]string{}
	for module := range imports {
		stem := filepath.Join(append([]string{"."}, strings.Split(module, ".")[1:]...)...)
		file := filepath.Join(stem, "__init__.py")
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			file = stem + ".py"
		}
		files[module], t.nodes[file] = file, file
	}
	for module, targets := range imports {
		for _, target := range targets {
			t.add(files[module], files[target])
		}
	}
}

// jdeps takes a source root that compiles with no libraries.
func jdeps(home scratch.Home, dir string, t truth) {
	var sources []string
	scratch.Check(filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(file, ".java") && !strings.HasSuffix(file, "-info.java") {
			sources = append(sources, file)
			t.nodes[relative(dir, file)] = relative(dir, file)
		}
		return err
	}))
	classes := scratch.Must(os.MkdirTemp(string(home), "classes"))
	home.Run(dir, append([]string{"javac", "-g", "-nowarn", "-d", classes}, sources...)...)
	source := func(class string) string {
		outer, _, _ := strings.Cut(class, "$")
		return strings.ReplaceAll(outer, ".", "/") + ".java"
	}
	for line := range strings.Lines(string(home.Run(dir, "jdeps", "-v", "-filter:none", classes).Stdout)) {
		if fields := strings.Fields(line); len(fields) > 2 {
			t.add(source(fields[0]), source(fields[2]))
		}
	}
}
