// Package briefing tells each agent where it is and how to work there: the
// project, the mode, the user's instruction files and its own memory.
package briefing

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/protocol"
	"lathe/internal/sys/git"
)

const (
	statusKey = "git status"
	layoutKey = "the layout"
	// The first request waits this long for git's status. If git is slower, it follows as a reminder.
	statusWait = 15 * time.Millisecond
)

type project struct {
	agent *agent.Agent
	// layout and status are as the conversation found them. The status is ready once statusKnown is closed.
	layout, status string
	statusKnown    chan struct{}
	statusDue      time.Time
	// perTurn holds the facts that are looked up once a turn.
	perTurn atomic.Pointer[[]conversation.Fact]
}

// Project describes the project. Environ is the environment for git.
func Project(environ func() []string) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		p := &project{agent: a, statusKnown: make(chan struct{}), statusDue: time.Now().Add(statusWait)}
		p.perTurn.Store(new([]conversation.Fact))
		p.survey(environ)
		return agent.Parts{OnTurn: p.refresh, Facts: p.facts}
	}
}

// survey looks at the project for a new conversation. A resumed one keeps what it was told.
func (p *project) survey(environ func() []string) {
	a, root := p.agent, p.agent.Workspace().Root
	state := a.Log.State()
	for _, fact := range state.Facts {
		switch fact.Key {
		case statusKey:
			p.status = fact.Text
		case layoutKey:
			p.layout = fact.Text
		}
	}
	isNew := len(state.Messages) == 0
	if _, inRepository := git.Find(root); isNew && a.IsMain() && inRepository {
		a.Background(func(ctx context.Context) {
			defer close(p.statusKnown)
			if a.Settings.Config().GitMayRead() {
				p.status = gitStatus(ctx, root, environ())
			}
		})
	} else {
		close(p.statusKnown)
	}
	if isNew {
		p.layout = layout(a.Workspace(), a.Gate.Hidden)
		if known := describeToolchains(a.Workspace(), a.Gate.Hidden, a.Settings.Getenv("PATH")); known != "" {
			p.layout += "\n" + known
		}
	}
}

func (p *project) refresh(context.Context, *agent.Turn) {
	p.perTurn.Store(&[]conversation.Fact{
		{Key: "the project", Text: p.place()},
		{Key: layoutKey, Text: p.layout},
		{Key: "the date", Text: "Today is " + time.Now().Format(time.DateOnly) + "."},
	})
	select {
	case <-p.statusKnown:
	case <-time.After(time.Until(p.statusDue)):
	}
}

func (p *project) place() string {
	root := p.agent.Workspace().Root
	text := fmt.Sprintf("The project is %s, on %s/%s. Paths may be relative to it.", root, runtime.GOOS, runtime.GOARCH)
	if repository, found := git.Find(root); !found {
		text += " It is not a git repository."
	} else if branch := repository.Branch(); branch != "" {
		text += " Its git branch is " + branch + "."
	}
	others := slices.DeleteFunc(slices.Clone(p.agent.Gate.Folders()), func(dir string) bool { return dir == root })
	if len(others) > 0 {
		text += " You may also work in " + strings.Join(others, ", ") + "."
	}
	return text
}

func (p *project) facts(int) []conversation.Fact {
	facts := slices.Clip(*p.perTurn.Load())
	select {
	case <-p.statusKnown:
		return append(facts, conversation.Fact{Key: statusKey, Text: p.status})
	default:
		return facts
	}
}

// Closing ends the prompt with the mode, and then with what the user has asked to append.
func Closing(appended string) agent.Feature {
	return func(a *agent.Agent) agent.Parts {
		return agent.Parts{Facts: func(int) []conversation.Fact {
			return []conversation.Fact{
				{Key: "the permission mode", Text: describeMode(a.Gate.Mode())},
				{Key: "the added system prompt", Text: appended},
			}
		}}
	}
}

func describeMode(mode protocol.Mode) string {
	switch mode {
	case protocol.ModePlan:
		return "You are in plan mode: explore and design, but change nothing until the user has approved your plan."
	case protocol.ModeAuto:
		return "Where there is a sandbox, commands run in it unasked: they can write in the project, install its packages and serve on localhost. " +
			"Only if it blocks one, retry that with dangerouslyDisableSandbox, which asks the user."
	default:
		return ""
	}
}
