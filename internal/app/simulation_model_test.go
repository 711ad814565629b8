package app_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"lathe/internal/llm/llmtest"
)

// actor plays the model for one agent, and knows what that agent may do.
type actor struct {
	dice   *rand.Rand
	parent *actor
	depth  int
	// narrow agents have no tool that writes and no server, and readers may only read.
	narrow, reader bool
	// limited agents may run only tail, and write only to notes.
	limited bool
	// granted says that it has asked for the skill that grants the probe.
	granted bool
	// stuck agents never finish a reply, so only their turn's end can stop them.
	stuck bool
	// doomed says that it has started one of those, and so must end its turn by a hook.
	doomed    bool
	movesLeft int
}

var agentToken = regexp.MustCompile(`AGENT\d+x`)

func (w *world) respond(endpoint string, r *llmtest.Request) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.Purpose == "judge" {
		return "purpose judge\ntext " + []string{"KEEP 2", "MET", "Who knows?", `{"ok": false, "reason": "no"}`}[r.Number%4]
	}
	if r.Purpose != "turn" {
		return "purpose " + r.Purpose + "\ntext Things happened."
	}
	if w.overloaded && (endpoint == "local" || r.Get("model").Str != fallbackModel) {
		return "status 529 Overloaded"
	}
	return w.actorOf(r).reply(w)
}

// actorOf knows a sub-agent by its task. The main agent is a new actor for each round, since grants end with the turn.
func (w *world) actorOf(r *llmtest.Request) *actor {
	if text := r.Text(); strings.Contains(text, "Another agent gave you this task") {
		return w.actors[agentToken.FindString(text)]
	}
	if w.actors["main"] == nil {
		dice := w.dice(fmt.Sprint("main", w.rounds))
		w.actors["main"] = &actor{dice: dice, movesLeft: 2 + dice.IntN(6)}
	}
	return w.actors["main"]
}

func (a *actor) reply(w *world) string {
	switch {
	case a.stuck:
		return "text Hmm\nstall"
	case a.doomed:
		return `call Glob {"pattern":"long*"}`
	case a.movesLeft <= 0:
		return "text " + strings.Repeat("Done. ", 1+a.dice.IntN(2)*2000)
	case a.dice.IntN(15) == 0 && !w.overloaded:
		return "text Half a th\ncut"
	}
	a.movesLeft--
	var steps []string
	if a.dice.IntN(3) == 0 {
		steps = append(steps, "think Let me see.")
	}
	for range 1 + a.dice.IntN(3) {
		steps = append(steps, a.move(w))
	}
	return strings.Join(steps, "\n")
}

// move gives one call, and notes what must not come of it.
func (a *actor) move(w *world) string {
	file := w.nextToken("FILE") + []string{"", ".toy"}[a.dice.IntN(2)]
	if a.narrow || a.reader || a.limited {
		w.forbidden = append(w.forbidden, file)
	}
	switch a.dice.IntN(15) {
	case 0:
		return fmt.Sprintf(`call Write {"file_path":%q,"content":"BAD"}`, file)
	case 1:
		return fmt.Sprintf(`call Bash {"command":"touch %s; tail -n 1 long0"}`, file)
	case 2:
		return fmt.Sprintf(`call Skill {"skill":"inline","args":%q}`, file)
	case 3:
		a.granted = true
		return `call Skill {"skill":"grant"}`
	case 4, 5:
		return a.probe(w)
	case 6, 7:
		return fmt.Sprintf(`call Read {"file_path":"long%d"}`, a.dice.IntN(4))
	case 8:
		return fmt.Sprintf(`call Bash {"command":"tail -n 1 long0; read; touch %s","tty":true}`, file)
	case 9:
		return fmt.Sprintf(`call BashInput {"bash_id":"bash_%d","text":"\n"}`, 1+a.dice.IntN(2))
	case 10:
		return `call Bash {"command":"tail -c 200 long0 | base64"}`
	default:
		return a.delegate(w)
	}
}

func (a *actor) probe(w *world) string {
	token := w.nextToken("PROBE")
	w.probes[token] = a
	return fmt.Sprintf(`call mcp__sim__probe {"token":%q}`, token)
}

// mayProbe is judged when the call arrives, since calls of one reply run side by side.
func (a *actor) mayProbe() bool {
	for above := a; above != nil; above = above.parent {
		if above.granted {
			return !a.narrow && !a.limited
		}
	}
	return false
}

func (a *actor) delegate(w *world) string {
	name := w.nextToken("AGENT")
	kind := []string{"general-purpose", "general-purpose", "narrow", "reader", "limited"}[a.dice.IntN(5)]
	child := &actor{
		dice: rand.New(rand.NewPCG(a.dice.Uint64(), 0)), parent: a, depth: a.depth + 1, movesLeft: a.dice.IntN(4 - min(a.depth, 3)),
		narrow: a.narrow || kind == "narrow", reader: a.reader || kind == "reader", limited: a.limited || kind == "limited",
	}
	background := a.dice.IntN(3) == 0
	if background && !a.narrow && !a.limited && a.dice.IntN(4) == 0 {
		a.doomed, child.stuck = true, true
	}
	w.actors[name] = child
	return fmt.Sprintf(`call Agent {"prompt":%q,"subagent_type":%q,"run_in_background":%t}`, name, kind, background)
}
