package files

import (
	"context"
	"slices"
	"sync"
	"time"

	"lathe/internal/agent"
	"lathe/internal/sys/derived"
	"lathe/internal/sys/git"
	"lathe/internal/tool"
)

// origins tells the files that a command edited from those that it only built, installed or checked out.
type origins struct {
	mu sync.Mutex
	// head is the commit that was checked out when last seen.
	head string
	seen time.Time
}

func (o *origins) onTurn(_ context.Context, t *agent.Turn) {
	if repository, found := repositoryOf(t); found {
		o.head = repository.Head()
		o.seen = time.Now()
	}
}

// repositoryOf finds none for a private copy, whose git data is not the project's.
func repositoryOf(t *agent.Turn) (git.Repository, bool) {
	if t.Workspace().Copy != "" {
		return git.Repository{}, false
	}
	return git.Find(t.Workspace().Root)
}

func (o *origins) afterCall(ctx context.Context, t *agent.Turn, effects []tool.Effect, result *tool.Result) {
	if !slices.ContainsFunc(effects, func(e tool.Effect) bool { return e.Action == tool.Run }) {
		return
	}
	checkedOut := o.checkedOut(ctx, t)
	tree := derived.NewTree(t.Workspace().Root, t.Workspace().Disk)
	for i, file := range result.Touched {
		switch {
		case checkedOut[file.Path]:
			result.Touched[i].Origin = tool.CheckedOut
		case tree.Made(file.Path):
			result.Touched[i].Origin = tool.Derived
		}
	}
}

// checkedOut gives the files that differ between the commit last seen and the present one, unless that was made since.
func (o *origins) checkedOut(ctx context.Context, t *agent.Turn) map[string]bool {
	repository, found := repositoryOf(t)
	if !found {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	from, seen := o.head, o.seen
	o.head = repository.Head()
	o.seen = time.Now()
	if from == o.head || !t.Settings.Config().GitMayReadIn(repository) || !repository.MadeBefore(ctx, o.head, seen) {
		return nil
	}
	files := map[string]bool{}
	for _, path := range repository.Differing(ctx, from, o.head) {
		files[path] = true
	}
	return files
}
