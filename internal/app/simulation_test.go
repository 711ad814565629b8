package app_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/protocol"
	"lathe/internal/sys/systest"
)

// TestSimulation drives a real session with a seeded mix of features and faults,
// and checks what must hold whatever the mix:
//
//   - every request is valid, and goes to an endpoint that the user chose
//   - no call runs outside its agent's scope, and no secret reaches the model
//   - every message of the user's reaches the model once
//   - every turn ends, and nothing of it runs afterwards
//   - no goroutine is left
//
// A new feature joins in by a move in actor.move or in user.meddle.
func TestSimulation(t *testing.T) {
	seeds, places := 12, []place{inProject, inHome, inSubfolder, inWorktree}
	if os.Getenv("LATHE_TEST_FULL") != "" && !testing.Short() {
		seeds = 100
	}
	if systest.UnderWine { // where a seed takes several seconds
		seeds = len(places)
	}
	if os.Getenv(atTheRoot) != "" {
		seeds, places = 2, []place{inRoot}
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, uint64(seed), places[seed%len(places)])
			u := &user{world: w, session: w.open(), dice: w.dice("user"), said: map[string]int{}}
			for range 5 {
				u.round()
			}
			u.leave()
		})
	}
}

const atTheRoot = "LATHE_SIMULATE_AT_ROOT"

// With "/" as the project, lathe would look through the whole machine, so this one gets a root of its own.
func TestSimulationAtTheRoot(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	jail := []string{"--tmpfs", "/", "--dev", "/dev", "--proc", "/proc", "--dir", "/tmp", "--ro-bind", self, "/simulation", "--unshare-net"}
	for _, dir := range []string{"/bin", "/lib64", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu", "/lib/ld-linux-aarch64.so.1"} {
		jail = append(jail, "--ro-bind-try", dir, dir)
	}
	if err := exec.Command("bwrap", append(jail, "/bin/true")...).Run(); err != nil {
		t.Skip("bubblewrap is not installed, or may not make namespaces here")
	}
	cmd := exec.Command("bwrap", append(jail, "/simulation", "-test.run=^TestSimulation$")...)
	cmd.Env = []string{atTheRoot + "=1", "PATH=/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// user is the front end. Like the SDKs' server, it submits from the goroutine that reads events.
type user struct {
	*world
	session protocol.Session
	dice    *rand.Rand

	// waiting are the prompts that have not been taken, and heard those taken in the running turn.
	waiting, heard []string
	said           map[string]int
	inTurn         bool
	// meddling is how many more things the user may do in this round.
	meddling int
}

// round sends a prompt, and reads until it and all that followed from it have been dealt with.
func (u *user) round() {
	if u.dice.IntN(3) == 0 {
		u.changeModel()
	}
	u.beginRound(u.dice.IntN(4) == 0)
	u.meddling = u.dice.IntN(4)
	switch u.dice.IntN(10) {
	case 0:
		u.send("/goal !"+someCheck(u.dice), false)
	case 1:
		u.send("/goal all is well", false)
	case 2:
		u.send("/goal clear", false)
	case 5:
		u.send([]string{"/reload-plugins", "/output-style Concise", "/plugin disable kit@skills-dir"}[u.dice.IntN(3)], false)
	case 3, 4:
		u.send("/best-of 2 do it well", false)
	case 6:
		u.send([]string{"/rewind 1 files yes", "/diff", "/branch", "/btw why?"}[u.dice.IntN(4)], false)
	}
	u.send(u.token("MESSAGE"), false)
	for u.inTurn || len(u.waiting) > 0 {
		select {
		case event := <-u.session.Events():
			u.see(event)
		case <-time.After(hangTime):
			u.t.Fatalf("a turn does not end\n%s", latheStacks())
		}
	}
	u.setIdle(true)
	u.checkFiles()
}

// hangTime is only there to end a test that would never end.
const hangTime = 60 * time.Second

func (u *user) submit(s protocol.Submission) {
	returned := make(chan error, 1)
	go func() { returned <- u.session.Submit(s) }()
	select {
	case <-returned: // a question may have been withdrawn meanwhile
	case <-time.After(hangTime):
		u.t.Fatalf("submitting %T does not return\n%s", s, latheStacks())
	}
}

func (u *user) send(text string, steer bool) {
	u.setIdle(false)
	u.waiting = append(u.waiting, text)
	u.submit(protocol.Prompt{Text: text, Steer: steer})
}

func (u *user) changeModel() {
	name := []string{"", "local"}[u.dice.IntN(2)]
	u.chooseEndpoint(name)
	u.submit(protocol.SetModel{Name: name})
}

func (u *user) see(event protocol.Event) {
	switch e := event.(type) {
	case protocol.TurnStarted:
		u.inTurn = true
	case protocol.Said:
		if i := slices.Index(u.waiting, e.Text); i >= 0 {
			u.waiting = slices.Delete(u.waiting, i, i+1)
		}
		u.heard = append(u.heard, e.Text)
	case protocol.Asked:
		isProbe := e.Permission != nil && strings.HasPrefix(e.Permission.Tool, "mcp__")
		u.submit(protocol.Answer{ID: e.ID, Verdict: protocol.Verdict{Allow: !isProbe && u.dice.IntN(5) > 0}})
	case protocol.Delta, protocol.Replied, protocol.CallStarted, protocol.CallEnded:
		if !u.inTurn {
			u.t.Errorf("outside any turn came %+v", e)
		}
		if ended, ok := e.(protocol.CallEnded); ok && strings.Contains(ended.Text, "gave up after") && u.onHosted() {
			u.t.Errorf("the fallback did not rescue a sub-agent: %s", ended.Text)
		}
		if u.meddling > 0 && u.dice.IntN(12) == 0 {
			u.meddling--
			u.meddle()
		}
	case protocol.TurnEnded:
		u.endTurn(e)
	}
}

// meddle does something while a turn runs.
func (u *user) meddle() {
	switch u.dice.IntN(7) {
	case 0:
		u.submit(protocol.Interrupt{})
	case 1:
		u.changeModel()
	case 2:
		modes := []protocol.Mode{protocol.ModeDefault, protocol.ModeAcceptEdits, protocol.ModePlan}
		u.submit(protocol.SetMode{Mode: modes[u.dice.IntN(len(modes))]})
	case 3: // a slow reader, whose submission makes a notice
		time.Sleep(50 * time.Millisecond)
		u.submit(protocol.SetMode{Mode: protocol.ModeAuto})
	case 4:
		u.send([]string{"/compact", "/status", "/no-such-command", "/tasks bash_1", "/tasks stop agent_2", "/btw what now?", "/diff"}[u.dice.IntN(7)], true)
		fallthrough
	default:
		u.send(u.token("MESSAGE"), true)
	}
}

func (u *user) endTurn(e protocol.TurnEnded) {
	for _, text := range u.heard {
		u.said[text]++
		if !strings.HasPrefix(text, "MESSAGE") {
			continue
		}
		if u.said[text] > 1 {
			u.t.Errorf("%s was taken twice", text)
		}
		if e.Outcome == protocol.Done && !u.modelSaw(text) {
			u.t.Errorf("%s never reached the model", text)
		}
	}
	u.inTurn, u.heard = false, nil
}

func (u *user) leave() {
	go func() {
		for range u.session.Events() {
		}
	}()
	must(u.t, u.session.Close())
	u.closeEndpoints()
	for deadline := time.Now().Add(hangTime); latheStacks() != ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("goroutines are left:\n%s", latheStacks())
		}
	}
}

// latheStacks gives the goroutines that are in lathe's own code, and not in a test's.
func latheStacks() string {
	buffer := make([]byte, 4<<20)
	stacks := strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")
	return strings.Join(slices.DeleteFunc(stacks, func(stack string) bool {
		return !strings.Contains(stack, "lathe/internal/") || strings.Contains(stack, "testing.tRunner")
	}), "\n\n")
}
