package review

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"lathe/internal/agent"
	"lathe/internal/conversation"
	"lathe/internal/guard/checkpoint"
	"lathe/internal/llm"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

// news tells the model what was taken back. It learns that from the checkpoints,
// so it makes no difference whether the review, /rewind or `lathe undo` did it, or when.
type news struct {
	*reviewer
	// told is the time up to which the model knows. It is zero in a resumed conversation, until the log is asked.
	told time.Time
}

func (n *news) begin(_ context.Context, why agent.Beginning) {
	if why != agent.Resumed && why != agent.Compacted {
		n.told = time.Now()
	}
}

func (n *news) tell(ctx context.Context, _ *agent.Turn) error {
	if n.told.IsZero() {
		n.told = n.lastLooked()
	}
	now := time.Now()
	story := sync.OnceValue(n.readStory)
	restorations, err := n.store().RestoredSince(ctx, func(o checkpoint.Origin) bool { return story().owns(o) }, n.told)
	if err != nil {
		n.Session.WarnOnce("The model cannot be told what was undone: " + err.Error())
	}
	n.told = now
	for _, r := range withoutReversals(restorations) {
		if len(r.Diffs) > 0 {
			n.Window.Remind(n.describe(ctx, r))
		}
	}
	return nil
}

// lastLooked is when the model was last sent the conversation, or that was rewound.
func (n *news) lastLooked() time.Time {
	const tailBytes = 256 << 10
	info, err := os.Stat(n.Log.Path())
	if err != nil {
		return time.Now()
	}
	var last time.Time
	for _, from := range []int64{max(info.Size()-tailBytes, 0), 0} {
		n.eachRecord(from, func(r *conversation.Record) {
			if r.Request != nil && r.Request.Purpose == llm.ForTurn {
				last = r.Request.Started
			} else if r.Restate != nil && r.Restate.Reason == conversation.Rewound {
				last = r.At
			}
		}, "request", "restate")
		if !last.IsZero() {
			break
		}
	}
	return last
}

// withoutReversals drops each undo that was redone, along with its redo.
func withoutReversals(all []checkpoint.Restoration) (left []checkpoint.Restoration) {
	for _, r := range all {
		if last := len(left) - 1; r.Redo && last >= 0 && !left[last].Redo {
			left = left[:last]
		} else {
			left = append(left, r)
		}
	}
	return left
}

// An undo of a few files is shown as a diff, since the user may have kept part of each.
const (
	mostNamed     = 40
	mostShown     = 3
	mostShownSize = 3000
)

func (n *news) describe(ctx context.Context, r checkpoint.Restoration) string {
	opening := "The user took back file changes. Do not make them again unless asked."
	if r.Redo {
		opening = "The user brought back file changes that they had taken back."
	}
	var lines []string
	for _, d := range r.Diffs {
		name := tool.ShowPath(n.Workspace().Rel(d.Path))
		switch {
		case d.Deleted:
			lines = append(lines, name+" is gone.")
		case d.Created:
			lines = append(lines, name+" is back.")
		case len(r.Diffs) <= mostShown:
			lines = append(lines, name+" has changed."+n.unified(ctx, d))
		default:
			lines = append(lines, name+" has changed.")
		}
	}
	return opening + " Read a file again before you rely on it.\n" + wording.Lines(lines, mostNamed)
}

func (n *news) unified(ctx context.Context, d checkpoint.Diff) string {
	f := file{reviewer: n.reviewer, sides: func(context.Context) (checkpoint.Sides, error) { return d.Sides() }}
	f.Path = d.Path
	shown := f.open(ctx)
	_, hunks, _ := strings.Cut(udiff.Unified("a", "b", strings.Join(shown.Old, ""), strings.Join(shown.New, "")), "+++ b")
	if len(hunks) > mostShownSize {
		return ""
	}
	return strings.TrimSuffix(hunks, "\n")
}
