package diagnostics

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"lathe/internal/agent"
	"lathe/internal/code/index"
	"lathe/internal/lsp"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// mostSourceBytes is the size of the largest file that is checked.
const mostSourceBytes = 2 << 20

// tree is the project or a private copy of it, with its own servers. The agents that work in it share it.
type tree struct {
	Host
	// owner is the topmost of those agents. The servers end with it, and the ledgers with its turn.
	owner *agent.Agent

	mu sync.Mutex
	// helpers are by the name of their first server.
	helpers map[string]*helper
}

// turnState is what a tree holds for one turn of its owner. The tree's lock guards it.
type turnState struct {
	// byExtension has nil for a language with no server. Each turn looks again, so a new one is found.
	byExtension map[string]*ledger
	ledgers     []*ledger
}

func newTree(o Options, owner *agent.Agent) *tree {
	return &tree{Host: Host{o, owner.Settings, owner.Gate, owner.Workspace()}, owner: owner, helpers: map[string]*helper{}}
}

// ledgerFor gives that of a file's language, or nil if the file is not to be checked.
func (tr *tree) ledgerFor(path string) *ledger {
	if !paths.Within(path, tr.Workspace.Root) || tr.Workspace.Unmounted { // a server would judge the project, not the copy
		return nil
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	state := agent.StateOf[turnState](tr.owner.Turn())
	extension := filepath.Ext(path)
	if known, looked := state.byExtension[extension]; looked {
		return known
	}
	if state.byExtension == nil {
		state.byExtension = map[string]*ledger{}
	}
	servers, _, err := tr.Find(extension)
	if err != nil {
		tr.owner.Session.WarnOnce(err.Error())
	}
	if len(servers) == 0 {
		state.byExtension[extension] = nil
		return nil
	}
	name := servers[0].Name
	if tr.helpers[name] == nil {
		tr.helpers[name] = newHelper(tr, servers)
	}
	at := slices.IndexFunc(state.ledgers, func(l *ledger) bool { return l.helper == tr.helpers[name] })
	if at < 0 {
		at = len(state.ledgers)
		state.ledgers = append(state.ledgers, newLedger(tr, tr.helpers[name]))
	}
	state.byExtension[extension] = state.ledgers[at]
	return state.ledgers[at]
}

func (tr *tree) ledgers() []*ledger {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(agent.StateOf[turnState](tr.owner.Turn()).ledgers)
}

// warm starts a file's server, so that it has loaded the project by the time of the first edit.
func (tr *tree) warm(path string) {
	if l := tr.ledgerFor(path); l != nil && !l.helper.warmed.Load() && tr.mayCheck(path) {
		l.helper.warm(path)
	}
}

func (tr *tree) mayCheck(path string) bool {
	return !tr.Gate.Hidden(path) && !index.IsTestInput(tr.Workspace.Rel(path)) && !walk.IsIgnored(tr.Workspace.Root, path, false)
}

// follow has a file checked from now on, against the text that it had when the turn first touched it.
func (tr *tree) follow(file tool.Touched) {
	l := tr.ledgerFor(file.Path)
	if l == nil || l.follows(file.Path) || !tr.mayCheck(file.Path) {
		return
	}
	if file.Before == nil {
		l.follow(file.Path, source{})
	} else if before := tr.decode(file.Path, file.Before); before.exists {
		l.follow(file.Path, before)
	}
}

// rebase starts the ledgers afresh if another commit was checked out, since its errors are not the turn's.
// The edits that were carried along are still followed.
func (tr *tree) rebase(touched []tool.Touched) {
	checkedOut := map[string]bool{}
	for _, file := range touched {
		if file.Origin == tool.CheckedOut {
			checkedOut[file.Path] = true
		}
	}
	if len(checkedOut) == 0 {
		return
	}
	earlier := tr.ledgers()
	tr.mu.Lock()
	*agent.StateOf[turnState](tr.owner.Turn()) = turnState{}
	tr.mu.Unlock()
	for _, old := range earlier {
		for path, original := range old.originals() {
			if l := tr.ledgerFor(path); l != nil && !checkedOut[path] {
				l.follow(path, original)
			}
		}
	}
}

// followFromNow is follow for a file that is yet to be changed.
func (tr *tree) followFromNow(path string) {
	if l := tr.ledgerFor(path); l != nil && !l.follows(path) {
		l.follow(path, tr.read(path))
	}
}

func (tr *tree) followed() (all []string) {
	for _, l := range tr.ledgers() {
		all = slices.AppendSeq(all, maps.Keys(l.originals()))
	}
	return all
}

// source is a file's text. One that cannot be read as text, or may not be, counts as absent.
type source struct {
	text   string
	exists bool
}

func (tr *tree) read(path string) source {
	if !tr.Workspace.Holds(path) || tr.Gate.Hidden(path) {
		return source{}
	}
	return tr.decode(path, func() ([]byte, error) {
		raw, _, err := textfile.Read(tr.Workspace.Disk(path), mostSourceBytes)
		return raw, err
	})
}

func (tr *tree) decode(path string, load func() ([]byte, error)) source {
	raw, err := load()
	if err != nil || len(raw) > mostSourceBytes {
		return source{}
	}
	doc, err := tr.Workspace.Encodings.Of(path).Decode(raw)
	if err != nil {
		return source{}
	}
	return source{doc.Text(), true}
}

// check starts a round for each language whose files have changed, and reports whether there was any.
// A command may mend an error without changing a file, as by installing a package.
func (tr *tree) check(afterCommand bool) (started bool) {
	turn := tr.owner.Turn().Context()
	for _, l := range tr.ledgers() {
		if l.hasChanged() || afterCommand && len(l.introduced()) > 0 {
			l.startRound(turn)
			started = true
		}
	}
	return started
}

// await waits for the rounds, and names a server that has not finished in time.
func (tr *tree) await(ctx context.Context, limit time.Duration) (late string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, l := range tr.ledgers() {
		select {
		case <-l.finished():
		case <-ctx.Done():
			return l.helper.servers[0].Name
		}
	}
	return ""
}

// introduced gives the errors that the turn has made, as of the last rounds to finish.
func (tr *tree) introduced() (problems []lsp.Problem) {
	for _, l := range tr.ledgers() {
		problems = append(problems, l.introduced()...)
	}
	return problems
}

func (tr *tree) stopServers() {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, h := range tr.helpers {
		h.close()
	}
}
