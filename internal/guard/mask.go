package guard

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"lathe/internal/guard/confine"
	"lathe/internal/guard/rule"
	"lathe/internal/guard/secret"
	"lathe/internal/sys/filepath"
	"lathe/internal/tool"
)

// maxDeniedFiles bounds how many files in one denied folder have their values learned.
const maxDeniedFiles = 200

// AddSecret masks a key from now on, such as one that apiKeyHelper has just given.
func (g *Gate) AddSecret(key string) { g.secrets.Add("API_KEY", key) }

// Mask replaces the credentials in text, and the diffs of denied files.
func (g *Gate) Mask(text string) string {
	if text == "" {
		return ""
	}
	g.learn()
	return g.secrets.Mask(g.screenDiffs(text))
}

// Secrets is the filter, for the tools that edit a masked file.
func (g *Gate) Secrets() tool.Secrets { return &g.secrets }

// refuseMasks denies a call that would write a mask, unless its tool can put the secret back.
func (g *Gate) refuseMasks(v *verdict) {
	input := string(v.req.Input)
	if !v.mayWriteAnywhere && len(v.touches) == 0 || v.confinement == confine.ReadOnly || !secret.MayHoldMask(input) {
		return
	}
	g.learn()
	if mask := g.secrets.MaskIn(input); mask != "" && (!v.req.Tool.RestoresMasks || v.req.Workspace.Secrets == nil) {
		v.deny(byGuard, "it contains %s, which only stands in for a secret that you were not shown; use Edit and leave that text where it is, or ask the user", mask)
	}
}

// learn returns once the secrets have been looked for in this turn.
func (g *Gate) learn() {
	g.mu.Lock()
	learned := g.learned
	g.mu.Unlock()
	learned()
}

// relearn has the secrets looked for again, when they are next needed.
func (g *Gate) relearn() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.learned = sync.OnceFunc(func() {
		p := g.policy.Load()
		g.secrets.AddEnviron(p.config.Environ())
		g.learnFrom(p, p.scanner.scanAll())
	})
}

// learnDuring looks for secrets while a call runs, and returns a function that
// waits for that. After a command that may have made a new file, it looks again.
func (g *Gate) learnDuring(v *verdict) (wait func()) {
	g.watchNamed(v) // before the call can change them
	if v.line == nil && !v.mayWriteAnywhere {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		g.learn()
		if !v.mayWriteAnywhere {
			g.learnFrom(v.policy, v.scan())
		}
		if v.line != nil && searches(v.line) { // its output may not say which file a line is from
			g.secrets.Watch(v.policy.scanner.settingsFiles()...)
		}
	}()
	return sync.OnceFunc(func() {
		<-done
		if v.mayWriteAnywhere {
			g.learnFrom(v.policy, v.policy.scanner.scanAll())
		}
	})
}

func (g *Gate) watchNamed(v *verdict) {
	for _, path := range v.reads {
		g.secrets.Watch(v.req.Workspace.Disk(path))
	}
	if len(v.touches) > 0 && v.line == nil {
		g.learn()
		g.secrets.Disclose(string(v.req.Input))
	}
}

// watchListed learns from the configuration files that start the lines of a result, as in a search's.
func (g *Gate) watchListed(ws *tool.Workspace, text string) {
	const most = 200
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		drive := filepath.Volume(line[:min(len(line), len("C:"))])
		rest := line[len(drive):]
		name := filepath.ToSlash(drive + rest[:strings.IndexAny(rest+":", ":\n")])
		if len(seen) < most && !seen[name] && strings.Contains(name, ".") && secret.IsConfig(name) {
			seen[name] = true
			g.secrets.Watch(ws.Disk(ws.Abs(name)))
		}
	}
}

func (g *Gate) learnFrom(p *policy, s findings) {
	paths := append(secret.InHome(g.dirs.Home), filepath.Join(g.dirs.Claude, ".credentials.json"))
	for _, layer := range p.config.Layers {
		paths = append(paths, layer.Path)
	}
	if g.repository.Top != "" {
		paths = append(paths, filepath.Join(g.repository.Common, "config"), filepath.Join(g.repository.Top, ".env"))
	}
	for _, dir := range p.folders[1:] {
		paths = append(paths, filepath.Join(dir, ".env"))
	}
	for _, path := range s.secrets {
		paths = append(paths, path)
		if p.rules.Singles(path) != nil && p.rules.Read(rule.Deny, path) == nil {
			g.secrets.Open(path)
		}
	}
	for _, denied := range s.unreadable {
		if p.rules.Read(rule.Ask, denied) != nil && p.rules.Read(rule.Deny, denied) == nil {
			continue // the user decides on each read
		}
		count := 0
		_ = filepath.WalkDir(denied, func(path string, entry fs.DirEntry, err error) error {
			count++
			if count > maxDeniedFiles {
				return fs.SkipAll
			}
			if err == nil && entry.Type().IsRegular() {
				paths = append(paths, path)
			}
			return nil
		})
	}
	g.secrets.Watch(paths...)
}

func (g *Gate) maskResult(v *verdict, result tool.Result) tool.Result {
	if v.line != nil {
		g.learnBlobs(v.line, result.Text)
	}
	if v.line != nil || slices.ContainsFunc(v.call.Effects, func(e tool.Effect) bool { return e.Action == tool.Search }) {
		g.watchListed(v.req.Workspace, result.Text)
	}
	result.Text, result.Summary = g.Mask(result.Text), g.Mask(result.Summary)
	for i, change := range result.Changes {
		result.Changes[i].Old, result.Changes[i].New = g.Mask(change.Old), g.Mask(change.New)
	}
	return result
}
