// Edges compares `lathe deps` with each language's own tools. Every argument is ORACLE=FOLDER.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"lathe/bench/internal/scratch"
)

var (
	lathe        = flag.String("lathe", "lathe", "the binary")
	python       = flag.String("python", "python3", "a Python that has grimp, or tree-sitter and tree-sitter-swift")
	tsc          = flag.String("tsc", "tsc", "TypeScript's compiler")
	dotnet       = flag.String("dotnet", "/usr/lib/dotnet", "the folder of a .NET SDK")
	defines      = flag.String("defines", "", "the symbols that C# is compiled with")
	scala        = flag.String("scala", ".", "a folder with the jars of Scala 2's compiler and of semanticdb-scalac")
	dartTool     = flag.String("dart", "dart", "Dart's command")
	rustAnalyzer = flag.String("rust-analyzer", "rust-analyzer", "rust-analyzer")
	cflags       = flag.String("cflags", "", "the flags that C is compiled with")
	names        = flag.Int("names", 0, "also check the uses of so many names, where the oracle gives them")
	verbose      = flag.Bool("v", false, "list the edges on which the two differ")
)

type edge struct{ From, To string }

// truth is an oracle's answer. Only edges between nodes that it saw are compared.
type truth struct {
	nodes     map[string]string // file to node: itself, or its package
	edges     map[edge]bool
	tolerated map[edge]bool // those of which the oracle cannot tell
	users     map[definition][]string
}

type definition struct{ file, name string }

// use records that a file uses a name that another defines, and so depends on it.
func (t truth) use(from, to, name string) {
	t.add(from, to)
	t.named(from, to, name)
}

func (t truth) named(from, to, name string) {
	d := definition{to, name}
	if from != to && t.nodes[from] != "" && t.nodes[to] != "" && !slices.Contains(t.users[d], from) {
		t.users[d] = append(t.users[d], from)
	}
}

func (t truth) add(from, to string) {
	if from != to && t.nodes[from] != "" && t.nodes[to] != "" && t.nodes[from] != t.nodes[to] {
		t.edges[edge{t.nodes[from], t.nodes[to]}] = true
	}
}

func main() {
	flag.Parse()
	oracles := map[string]func(scratch.Home, string, truth){"golist": goList, "gotypes": goTypes, "tsc": typescript, "grimp": grimp, "jdeps": jdeps,
		"roslyn": roslyn, "semanticdb": semanticdb, "dart": dart, "swift": swift, "scip": scip, "gcc": gcc}
	home := scratch.New()
	defer home.Remove()
	for _, arg := range flag.Args() {
		name, dir, _ := strings.Cut(arg, "=")
		if oracles[name] == nil {
			log.Printf("%s: the oracles are %s", arg, slices.Sorted(maps.Keys(oracles)))
			continue
		}
		want := truth{map[string]string{}, map[edge]bool{}, map[edge]bool{}, map[definition][]string{}}
		oracles[name](home, dir, want)

		var answer struct{ Edges []edge }
		scratch.Check(json.Unmarshal(home.Run(dir, *lathe, "deps", "--json").Stdout, &answer))
		got := truth{nodes: want.nodes, edges: map[edge]bool{}}
		for _, e := range answer.Edges {
			got.add(e.From, e.To)
		}
		fmt.Printf("%-10s precision %.3f  recall %.3f  of %5d edges  %s\n", name, share(got, want, "extra"), share(want, got, "missed"), len(want.edges), dir)
		if *names > 0 && len(want.users) > 0 {
			checkUses(home, dir, want)
		}
	}
}

// share is the part of a's edges that b has too.
func share(a, b truth, label string) float64 {
	both := 0
	for e := range a.edges {
		if b.edges[e] || b.tolerated[e] {
			both++
		} else if *verbose {
			fmt.Println(label, e.From, e.To)
		}
	}
	return float64(both) / float64(len(a.edges))
}

// checkUses asks `lathe refs` about a sample of definitions. Each file that really uses one must be
// among its uses, or else listed as unanalysed.
func checkUses(home scratch.Home, dir string, want truth) {
	word := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	sample := slices.SortedFunc(maps.Keys(want.users), func(a, b definition) int { return strings.Compare(a.file+a.name, b.file+b.name) })
	sample = slices.DeleteFunc(sample, func(d definition) bool { return !word.MatchString(d.name) })
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	used, unanalysed, lost := 0, 0, 0
	for _, d := range sample[:min(len(sample), *names)] {
		var answer struct{ References, Unanalysed []struct{ Path string } }
		scratch.Check(json.Unmarshal(home.Run(dir, *lathe, "refs", d.name, "--path", d.file, "--json").Stdout, &answer))
		for _, user := range want.users[d] {
			switch file := (struct{ Path string }{user}); {
			case slices.Contains(answer.References, file):
				used++
			case slices.Contains(answer.Unanalysed, file):
				unanalysed++
			default:
				lost++
				if *verbose {
					fmt.Println("lost", d.name, "of", d.file, "in", user)
				}
			}
		}
	}
	fmt.Printf("%10s of the files that use a sampled name, %d are among its uses, %d unanalysed and %d lost\n", "", used, unanalysed, lost)
}
