// Mine makes labelled bug reports out of the history of git repositories: the message of a fix is
// the report, and the source files that it changed are the answer. It writes them to stdout in the
// form of issues.jsonl, and the trees to search to a folder. No tree holds any of its own fixes.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"lathe/bench/internal/scratch"
	"lathe/internal/code/index"
)

// Each repository is searched as it was at the start of these years, for the fixes that came next.
var years = []int{2017, 2021, 2024}

const (
	fixesPerTree = 30
	fewestWords  = 40
	mostFiles    = 2
)

var (
	fault   = regexp.MustCompile(`(?i)\b(fix(es|ed)?|bug|crash|regression|incorrect|fails?|wrong)\b`)
	chore   = regexp.MustCompile(`(?i)\b(typos?|lint|revert|refactor|docs?|docstring|comments?|tests?|warnings?|bump|merge|cleanup)\b`)
	scope   = regexp.MustCompile(`^(\S+: |\[[^]]*\] )+`) // the author's own note of where the fix is
	trailer = regexp.MustCompile(`(?m)^[A-Z][a-z]+(-[A-Za-z]+)+:.*$`)
)

type report struct {
	ID       string   `json:"instance_id"`
	Repo     string   `json:"repo"`
	Checkout string   `json:"checkout"`
	Text     string   `json:"problem_statement"`
	Gold     []string `json:"gold_files"`
}

// repository runs git in a folder.
type repository struct {
	name, dir string
	home      scratch.Home
}

func (r repository) git(args ...string) string {
	return string(r.home.Run(r.dir, append([]string{"git"}, args...)...).Stdout)
}

func main() {
	trees := flag.String("reports", "", "the folder for the trees")
	flag.Parse()
	home := scratch.New()
	defer home.Remove()
	out := json.NewEncoder(os.Stdout)
	for _, arg := range flag.Args() { // NAME=GIT_FOLDER
		name, dir, _ := strings.Cut(arg, "=")
		repo := repository{name, dir, home}
		for _, year := range years {
			base := strings.TrimSpace(repo.git("rev-list", "-1", "--first-parent", fmt.Sprintf("--before=%d-01-01T00:00Z", year), "HEAD"))
			if base == "" {
				continue
			}
			reports := repo.fixes(base, year)
			if len(reports) < fixesPerTree/3 {
				continue
			}
			repo.export(base, filepath.Join(*trees, reports[0].Checkout))
			for _, r := range reports {
				scratch.Check(out.Encode(r))
			}
		}
	}
}

// fixes returns the first fixes after base that describe their fault and change only files of base.
func (r repository) fixes(base string, year int) (reports []report) {
	tree := r.git("ls-tree", "-r", "--name-only", base)
	log := r.git("log", "--reverse", "--no-merges", "--no-renames", "--name-only", "--format=%x00%h%x01%B%x01",
		fmt.Sprintf("--before=%d-01-01T00:00Z", year+2), base+"..HEAD")
	for _, entry := range strings.Split(log, "\x00")[1:] {
		fields := strings.Split(entry, "\x01")
		text := strings.TrimSpace(trailer.ReplaceAllString(fields[1], ""))
		subject, _, _ := strings.Cut(text, "\n")
		if len(strings.Fields(text)) < fewestWords || !fault.MatchString(text) || chore.MatchString(subject) {
			continue
		}
		var gold []string
		existed := true
		for _, file := range strings.Fields(fields[2]) {
			if index.RoleOf(file) == index.Source {
				gold = append(gold, file)
				existed = existed && strings.Contains("\n"+tree, "\n"+file+"\n")
			}
		}
		if existed && len(gold) > 0 && len(gold) <= mostFiles && len(reports) < fixesPerTree {
			checkout := fmt.Sprint(r.name, "-", year)
			reports = append(reports, report{r.name + "-" + fields[0], r.name, checkout, scope.ReplaceAllString(text, ""), gold})
		}
	}
	return reports
}

func (r repository) export(commit, to string) {
	scratch.Check(os.MkdirAll(to, 0o750))
	r.home.Run(r.dir, "sh", "-c", `git archive "$0" | tar -x -C "$1"`, commit, to)
}
