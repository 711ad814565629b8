package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lathe/internal/code"
	"lathe/internal/code/embed"
	"lathe/internal/guard"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/network"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

func indexCommand() *cobra.Command {
	var asJSON, lexical bool
	var semantic string
	cmd := &cobra.Command{
		Use: "index [--semantic [MODEL]]", Short: "Build the index now; every query also does so by itself", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && semantic != embed.Default {
				return usagef("index works on the current folder, and takes an argument only as the model after --semantic")
			} else if lexical && semantic != "" {
				return usagef("give --semantic or --no-semantic, not both")
			}
			return withProject(cmd, func(project *code.Project, _ *guard.Gate) (err error) {
				if source := cmp.Or(first(args), semantic); lexical {
					err = project.DropModel()
				} else if source != "" {
					err = installModel(cmd, project, source)
				}
				if err != nil {
					return err
				}
				return buildIndex(cmd, project, asJSON)
			})
		},
	}
	cmd.Flags().StringVar(&semantic, "semantic", "", "add vectors from a static embedding `model`: a folder, or a name on Hugging Face")
	cmd.Flag("semantic").NoOptDefVal = embed.Default
	cmd.Flags().BoolVar(&lexical, "no-semantic", false, "drop the vectors and the model")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return cmd
}

func installModel(cmd *cobra.Command, project *code.Project, source string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	transport, err := network.Transport(cfg.Getenv)
	if err != nil {
		return err
	}
	bar := newProgress("Fetching "+source, "MB", 1<<20)
	defer bar.end()
	path, err := embed.Install(cmd.Context(), &http.Client{Transport: transport}, source, filepath.Join(cfg.Dirs.Cache, "models"), bar.update)
	if err != nil {
		return fmt.Errorf("cannot install the embedding model: %w. Search works as before; --semantic also takes a folder", err)
	}
	return project.UseModel(path)
}

func buildIndex(cmd *cobra.Command, project *code.Project, asJSON bool) error {
	began := time.Now()
	stats, err := project.Index(cmd.Context())
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(cmd, stats)
	}
	line := fmt.Sprintf("Indexed %s (%s) in %s; parsed %d", wording.Count(stats.Files, "file"), textfile.Size(stats.Bytes),
		time.Since(began).Round(time.Millisecond), stats.Parsed)
	if stats.Skipped > 0 {
		line += fmt.Sprintf("; left out %d as binary, minified or over 16 MB", stats.Skipped)
	}
	if stats.Semantic {
		line += "; with vectors"
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), line+".")
	return err
}

// progress shows a long job on stderr: a bar on a terminal, and a line now and then elsewhere.
type progress struct {
	label, unit string
	scale       int

	mu    sync.Mutex
	next  time.Time
	drawn bool
}

func newProgress(label, unit string, scale int) *progress {
	return &progress{label: label, unit: unit, scale: scale, next: time.Now().Add(700 * time.Millisecond)}
}

func (p *progress) update(done, total int) {
	if done == total {
		p.end()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.next) {
		return
	}
	total = max(total, done, 1)
	count := fmt.Sprintf("%d of %d %s", done/p.scale, total/p.scale, p.unit)
	p.drawn = isTerminal(os.Stderr)
	if p.drawn {
		const width = 20
		full := width * done / total
		fmt.Fprintf(os.Stderr, "\r%s [%s%s] %s\x1b[K", p.label, strings.Repeat("#", full), strings.Repeat(" ", width-full), count)
		p.next = time.Now().Add(100 * time.Millisecond)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %s\n", p.label, count)
		p.next = time.Now().Add(5 * time.Second)
	}
}

func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.drawn = false
		p.next = time.Now().Add(time.Hour)
	}
}
