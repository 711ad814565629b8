package checkpoint

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lathe/internal/sys/git"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/walk"
	"lathe/internal/tool"
)

// Turn names the work on one prompt. Its steps are undone together.
type Turn struct {
	Conversation string `json:"conversation,omitempty"`
	ID           string `json:"turn,omitempty"`
}

// Origin says whose a change is.
type Origin struct {
	Turn
	// Agent is the id of the main agent's call that started the sub-agent which made it, if one did.
	Agent string `json:"agent,omitempty"`
	Call  string `json:"call,omitempty"`
}

// Scope is what a call may change. Its paths are real and absolute.
type Scope struct {
	// Tree is set for a call that may change anything in the project and in Folders.
	Tree bool
	// Folders are the working folders outside the project.
	Folders []string
	// Private says that the call sees a copy in the project's place, so that it can change only Paths there.
	Private bool
	// Paths are those that it is known to change. In a working folder they are
	// covered whatever the budget; a change to another is named.
	Paths []string
	// Repositories are the folders of git's data that it may change. They are restored if it loses anything there.
	Repositories []string
	// Sealed says that it can take nothing from anywhere else, so no file that it makes is an only copy.
	Sealed bool
}

// IsEmpty reports whether there is nothing to cover.
func (s Scope) IsEmpty() bool {
	return (!s.Tree || s.Private && len(s.Folders) == 0) && len(s.Paths)+len(s.Repositories) == 0
}

// Step is a call that is under way.
type Step struct {
	store  *Store
	origin Origin
	scope  Scope
	began  time.Time
	parts  []*part
	// lingers says that its command has outlived its call.
	lingers bool
	touched []tool.Touched
}

// Begin notes how things stand before a call. End must follow.
func (s *Store) Begin(ctx context.Context, origin Origin, scope Scope) (*Step, error) {
	step := &Step{store: s, origin: origin, scope: scope}
	err := s.locked(func() error {
		_ = s.recoverParts(ctx) // what still cannot be recorded keeps its marker
		s.cutLingering(ctx, origin.Turn)
		err := step.open(ctx)
		step.began = time.Now()
		return err
	})
	if err != nil {
		return nil, err
	}
	return step, nil
}

// open takes a snapshot of each area in the scope.
func (st *Step) open(ctx context.Context) error {
	st.parts = nil
	for _, p := range st.divide() {
		if err := p.open(ctx); err != nil {
			for _, opened := range st.parts {
				opened.release()
			}
			st.parts = nil
			return err
		}
		st.parts = append(st.parts, p)
	}
	return nil
}

// divide shares the scope out among the areas that it touches.
func (st *Step) divide() []*part {
	s, scope := st.store, st.scope
	head := s.head()
	newPart := func(a *area, whole bool) *part {
		return &part{area: a, whole: whole, header: header{Origin: st.origin, Root: a.name(), IsGit: a.isGit, Head: head, Sealed: scope.Sealed}}
	}
	project := newPart(s.project, scope.Tree && !scope.Private)
	parts := []*part{project}
	for _, folder := range scope.Folders {
		parts = append(parts, newPart(s.area(folder), scope.Tree))
	}
	project.header.Watched = map[name]walk.Info{}
	for _, path := range scope.Paths {
		at := slices.IndexFunc(parts, func(p *part) bool { return path != p.area.root && paths.Within(path, p.area.root) })
		if at < 0 || strings.Contains(path[len(parts[at].area.root):]+"/", "/.git/") {
			project.header.Watched[name(path)] = stamp(path)
		} else {
			parts[at].name(path)
		}
	}
	for _, dir := range scope.Repositories {
		s.area(dir).isGit = true
		parts = append(parts, newPart(s.area(dir), true))
	}
	return slices.DeleteFunc(parts, func(p *part) bool { return !p.whole && len(p.header.Named)+len(p.header.Watched) == 0 })
}

// stamp gives what must stay the same for a path to count as unchanged. For a folder, that is only its being there.
func stamp(path string) walk.Info {
	e, _ := walk.Lstat(path)
	if e.Kind == walk.Dir {
		return walk.Info{Inode: e.Inode}
	}
	return e.Info
}

func (s *Store) head() string {
	if repository, ok := git.Find(s.project.root); ok {
		return repository.Head()
	}
	return ""
}

// Exposed lists what the step could not restore, of all in its scope that no build makes again.
func (st *Step) Exposed() (paths []string) {
	for _, p := range st.parts {
		paths = append(paths, p.area.exposed(p.before)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(st.scope.Repositories, path) })
}

// Exposed lists the same for a call that is only thought of. It copies and writes nothing.
func (s *Store) Exposed(ctx context.Context, scope Scope) (paths []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range (&Step{store: s, scope: scope}).divide() {
		sn, err := p.describe(ctx)
		if err != nil {
			return nil, err
		}
		paths = append(paths, p.area.exposed(sn)...)
	}
	return paths, nil
}

// Linger says that the call has returned, and its command goes on. What that
// changes from now on joins the turn in which it happens. End must still follow.
func (st *Step) Linger(ctx context.Context) error {
	return st.store.locked(func() error {
		err := st.cut(ctx)
		st.lingers, st.store.lingering[st] = true, true
		return err
	})
}

// cut records the changes so far, and goes on. The command is still running, so the next
// snapshot comes first: a write between the record and that snapshot would be in neither.
func (st *Step) cut(ctx context.Context) error {
	earlier := st.parts
	err := st.open(ctx)
	return errors.Join(err, st.close(ctx, earlier))
}

// cutLingering records what the background commands have changed so far, so that the history stays in order.
func (s *Store) cutLingering(ctx context.Context, now Turn) {
	ctx = context.WithoutCancel(ctx)
	for step := range s.lingering {
		if now.Conversation == step.origin.Conversation {
			step.origin.Turn = now
		}
		_ = step.cut(ctx) // what fails is tried again later
	}
}

// End records what the call changed.
func (st *Step) End(ctx context.Context) error {
	return st.store.locked(func() error {
		delete(st.store.lingering, st)
		err := st.close(ctx, st.parts)
		st.parts = nil
		st.store.cutLingering(ctx, Turn{})
		return err
	})
}

func (st *Step) close(ctx context.Context, parts []*part) (err error) {
	circumstances := circumstances{lingers: st.lingers}
	if st.scope.Tree && time.Since(st.began) > st.store.Limits.Brief {
		circumstances.doubt = "it changed during a long command that does not name it, so the change may not be the agent's"
	}
	for _, p := range parts {
		err = errors.Join(err, p.close(ctx, circumstances))
		if !st.lingers && !p.area.isGit {
			st.touched = append(st.touched, p.touched()...)
		}
	}
	return err
}

// Touched lists the files that changed before End or Linger.
func (st *Step) Touched() []tool.Touched { return st.touched }

func (p *part) touched() (files []tool.Touched) {
	store := p.area.store
	for _, c := range p.recorded {
		touched := tool.Touched{Path: p.area.absolute(string(c.Path))}
		if c.Before.Kind == file {
			touched.Before = func() ([]byte, error) { return store.load(c.Before.Hash) }
		}
		if c.Before.Kind == file || c.After.Kind == file {
			files = append(files, touched)
		}
	}
	return files
}
