// Mentions checks `lathe refs` against a plain search, in each folder given: every file in which ripgrep
// finds a sampled name must be among its definitions or uses, known to mean something else, or listed as
// unanalysed.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lathe/bench/internal/scratch"
)

var (
	lathe   = flag.String("lathe", "lathe", "the binary")
	samples = flag.Int("names", 40, "how many names to sample in each folder")
	seed    = flag.Uint64("seed", 1, "of the sample")
	verbose = flag.Bool("v", false, "show a line of each file that is said to mean something else")
)

type place struct {
	Path, Name, Kind, Reason, Text string
	Line                           int
}

// tally counts pairs of a name and a file that holds it.
type tally struct{ uses, unrelated, unanalysed, withheld, lost int }

func (t tally) String() string {
	return fmt.Sprintf("%6d used %6d unrelated %6d unanalysed %4d withheld %4d lost", t.uses, t.unrelated, t.unanalysed, t.withheld, t.lost)
}

func main() {
	flag.Parse()
	home := scratch.New()
	var all tally
	for _, dir := range flag.Args() {
		var t tally
		for _, definition := range sample(home, dir) {
			check(home, dir, definition, &t)
		}
		fmt.Println(t, " ", filepath.Base(dir))
		all = tally{all.uses + t.uses, all.unrelated + t.unrelated, all.unanalysed + t.unanalysed, all.withheld + t.withheld, all.lost + t.lost}
	}
	home.Remove()
	fmt.Println(all, "  in all")
	if all.lost > 0 {
		os.Exit(1)
	}
}

func sample(home scratch.Home, dir string) []place {
	var definitions []place
	scratch.Check(json.Unmarshal(home.Run(dir, *lathe, "symbols", "--json").Stdout, &definitions))
	word := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	definitions = slices.DeleteFunc(definitions, func(d place) bool { return d.Kind == "section" || !word.MatchString(d.Name) })
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(definitions), func(i, j int) { definitions[i], definitions[j] = definitions[j], definitions[i] })
	return definitions[:min(len(definitions), *samples)]
}

func check(home scratch.Home, dir string, definition place, t *tally) {
	var answer struct{ Definitions, References, Implementations, Unanalysed, Unrelated []place }
	scratch.Check(json.Unmarshal(home.Run(dir, *lathe, "refs", definition.Name, "--path", definition.Path, "--json").Stdout, &answer))
	// A name that lathe derives from a file's own may be written nowhere, and then ripgrep fails.
	found, _ := home.Command(dir, "rg", "--files-with-matches", "--word-regexp", "--fixed-strings", "--hidden", "--no-require-git",
		"--glob=!.git", "--glob=!node_modules", definition.Name, ".").Output()
	for line := range strings.Lines(string(found)) {
		file := filepath.Clean(strings.TrimSuffix(line, "\n"))
		is := func(p place) bool { return p.Path == file }
		switch unrelated := slices.IndexFunc(answer.Unrelated, is); {
		case slices.ContainsFunc(slices.Concat(answer.Definitions, answer.References, answer.Implementations), is):
			t.uses++
		case slices.ContainsFunc(answer.Unanalysed, is):
			t.unanalysed++
		case unrelated >= 0:
			t.unrelated++
			if p := answer.Unrelated[unrelated]; *verbose {
				fmt.Printf("%s of %s is %s in %s:%d: %s\n", definition.Name, definition.Path, p.Reason, p.Path, p.Line, p.Text)
			}
		case isWithheld(home, dir, file):
			t.withheld++
		default:
			t.lost++
			fmt.Printf("lost: %s of %s in %s\n", definition.Name, definition.Path, file)
		}
	}
}

// isWithheld reports whether lathe counts the file among those that it does not look at.
func isWithheld(home scratch.Home, dir, file string) bool {
	out, _ := home.Command(dir, *lathe, "symbols", "--path", file).CombinedOutput() // it fails for such a file
	return strings.Contains(string(out), "is secret or denied")
}
