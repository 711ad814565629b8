package bestof

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lathe/internal/agent"
	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
	"lathe/internal/tool"
)

//go:embed judge.md
var judgePrompt string

const forJudge llm.Purpose = "judge"

func (c *contest) beforeStep(ctx context.Context, t *agent.Turn) error {
	wanted := agent.StateOf[request](t)
	models := wanted.models
	if models == nil {
		return nil
	}
	wanted.models = nil
	if err := c.prepare(ctx, t, models); err != nil {
		return err
	}
	t.Emit(protocol.Notice{Text: c.estimate(t)})
	var tries sync.WaitGroup
	for _, try := range c.tries {
		tries.Go(func() { c.run(ctx, t, try) })
	}
	tries.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	finished := slices.DeleteFunc(slices.Clone(c.tries), func(try *try) bool { return try.ended.Outcome != protocol.Done })
	if len(finished) == 0 {
		return c.noneFinished(t)
	}
	best := pick(ctx, t, wanted.text, finished)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	merged, err := c.merge(ctx, t, best)
	if err != nil {
		return err
	}
	kept := fmt.Sprintf("Kept try %d of %d.", best.number, len(c.tries))
	if t.Session.Abilities().Dialogs {
		kept += " `/best-of show N` shows another. To swap, `/undo` the files, then `/best-of take N`."
	}
	t.Emit(protocol.Notice{Text: kept})
	t.Window.Remind(fmt.Sprintf("Other agents made %d tries at this request, and the best was kept. %s\nIts report:\n%s\n"+
		"Do not do the work again. Unless something is plainly missing, give the user your final message now.", len(c.tries), merged, tool.Ends(best.report, t.PageBytes()/4)))
	return nil
}

// prepare finds every model and makes every copy, so that nothing is paid for if one of them fails.
func (c *contest) prepare(ctx context.Context, t *agent.Turn, models []string) error {
	c.discard()
	for i, name := range models {
		try, err := newTry(ctx, t, i+1, name)
		if err != nil {
			c.discard()
			return fmt.Errorf("prepare try %d: %w", i+1, err)
		}
		if first := slices.IndexFunc(c.tries, try.sharesCacheWith); first >= 0 {
			try.leader = c.tries[first]
		}
		c.tries = append(c.tries, try)
	}
	return nil
}

// estimate says what is known of the cost in advance. The number of requests is not.
func (c *contest) estimate(t *agent.Turn) string {
	tokens := t.Window.Used()
	dollars := 0.0
	priced := true
	var models []string
	for _, try := range c.tries {
		usage := llm.Usage{CacheRead: tokens}
		if try.leader == nil {
			usage = llm.Usage{CacheWrite: tokens}
			models = append(models, try.model.ID)
		}
		priced = priced && try.model.Price != nil
		if priced {
			dollars += try.model.Price.Cost(usage, false)
		}
	}
	text := fmt.Sprintf("Starting %d tries on %s, which cost about %[1]d times as much as one run. Their first requests hold %[3]d tokens each",
		len(c.tries), wording.List(models, mostTries), tokens)
	if !priced {
		return text + "."
	}
	return fmt.Sprintf("%s, about $%.3f in all.", text, dollars)
}

func (c *contest) noneFinished(t *agent.Turn) error {
	reason := "no try succeeded, so nothing was changed"
	outcome := protocol.Failed
	for _, try := range c.tries {
		reason += "\n" + try.String()
		if try.ended.Outcome == protocol.OutOfBudget {
			outcome = protocol.OutOfBudget
		}
	}
	t.Window.Remind("Other agents tried this request, and " + reason)
	return &agent.Halt{Outcome: outcome, Reason: reason}
}

// pick asks a judge, unless there is nothing to choose. If the judge fails, the smallest change is kept.
func pick(ctx context.Context, t *agent.Turn, request string, tries []*try) *try {
	differs := func(other *try) bool { return other.diff() != tries[0].diff() }
	if len(tries) == 1 || len(tries[0].changes) > 0 && !slices.ContainsFunc(tries, differs) {
		return tries[0]
	}
	room := t.PageBytes() / len(tries)
	question := "<request>\n" + tool.Ends(request, room) + "\n</request>\n"
	for _, try := range tries {
		question += fmt.Sprintf("<try number=\"%d\">\n<diff>\n%s</diff>\n<report>\n%s\n</report>\n</try>\n", try.number, tool.Ends(try.diff(), room), tool.Ends(try.report, room/4))
	}
	reply, err := t.Window.Aside(ctx, forJudge, judgePrompt, t.Gate.Mask(question), llm.Observer{})
	if verdict := regexp.MustCompile(`KEEP\W*(\d+)\W*$`).FindStringSubmatch(reply); verdict != nil {
		if i := slices.IndexFunc(tries, func(try *try) bool { return strconv.Itoa(try.number) == verdict[1] }); i >= 0 {
			t.Emit(protocol.Notice{Text: "The judge says: " + textfile.Head(strings.Join(strings.Fields(reply), " "), 500)})
			return tries[i]
		}
	}
	if ctx.Err() == nil {
		t.Warn(fmt.Sprintf("The judge picked no try (%v), so the smallest change is kept.", cmp.Or(err, errNoVerdict)))
	}
	changing := slices.DeleteFunc(slices.Clone(tries), func(try *try) bool { return len(try.changes) == 0 })
	if len(changing) == 0 {
		return tries[0]
	}
	return slices.MinFunc(changing, func(a, b *try) int { return len(a.diff()) - len(b.diff()) })
}

var errNoVerdict = errors.New("its reply names none")
