package terminal

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"lathe/internal/llm"
	"lathe/internal/protocol"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/systest"
	"lathe/internal/ui/terminal/screen"
	"lathe/internal/ui/terminal/text"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func plain(rows []text.Line) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, row.String())
	}
	return strings.Join(lines, "\n")
}

func TestASubAgentShowsUnderItsCall(t *testing.T) {
	f, now := feed{width: 60, root: "/p"}, time.Now()
	for _, event := range []protocol.Event{
		protocol.CallStarted{ID: "a", Tool: "Agent", Title: "find the bug"},
		protocol.Delta{Parent: "a", Phase: llm.BlockBegins, Block: llm.Block{Kind: "text"}},
		protocol.Delta{Parent: "a", Phase: llm.BlockGrows, Text: "aside\n"},
		protocol.CallStarted{Parent: "a", ID: "b", Tool: "Read", Title: "x.go"},
		protocol.CallEnded{Parent: "a", ID: "b"},
		protocol.CallStarted{Parent: "a", ID: "c", Tool: "Edit", Title: "x.go"},
		protocol.CallEnded{Parent: "a", ID: "c", Changes: []protocol.Change{{Path: "/p/x.go", New: "x\n"}}},
	} {
		f.show(event, now)
	}
	want := "↳ find the bug\n  ✓ Edit x.go · +1 -0\n    1 + x \n\n○ Agent find the bug · 2 calls\n  ↳ Edit x.go"
	if got := plain(append(f.take(), f.live(now)...)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	f := feed{width: 80}
	for range 200 {
		f.keep(reply(strings.Repeat("x", 100_000)))
	}
	if len(f.entries) > keptBytes/100_000 || !f.dropped {
		t.Errorf("%d entries are kept", len(f.entries))
	}
}

// Whatever is pressed, on a screen of any size, the live part stays shorter than it.
func TestAnyKeysOnAnyScreen(t *testing.T) {
	long := strings.Repeat("宽 words ", 30)
	events := []protocol.Event{
		protocol.TurnStarted{}, protocol.TurnEnded{Outcome: protocol.Failed, Error: long}, protocol.Said{Text: long},
		protocol.StatusChanged{Status: protocol.Status{Model: long, Line: long}},
		protocol.CallStarted{ID: "c", Title: long, Action: "run"}, protocol.CallEnded{ID: "c", Text: long, IsError: true},
		protocol.Delta{Phase: llm.BlockBegins, Block: llm.Block{Kind: "text"}}, protocol.Delta{Phase: llm.BlockGrows, Text: long},
		protocol.TodosChanged{Todos: []protocol.Todo{{Content: long}}}, protocol.Withdrawn{ID: "q"},
		protocol.Asked{ID: "q", Permission: &protocol.Permission{Title: long, Warning: long, Changes: []protocol.Change{{New: long}}}},
		protocol.Asked{ID: "q", Choice: &protocol.Choice{Search: true, Multiple: true, Options: []protocol.Option{{Label: long, Detail: long}}}},
		protocol.Asked{ID: "q", Choice: &protocol.Choice{Multiple: true}},
		protocol.Asked{ID: "q", Choice: &protocol.Choice{Other: true, Body: long}},
	}
	keys := []tea.Key{{Text: "1"}, {Text: "?"}, {Text: "@"}, {Text: long}, {Code: tea.KeySpace, Text: " "}}
	for _, code := range []rune{tea.KeyEnter, tea.KeyEscape, tea.KeyUp, tea.KeyDown, tea.KeyLeft, tea.KeyTab, tea.KeyBackspace, tea.KeyPgDown} {
		keys = append(keys, tea.Key{Code: code})
	}
	for _, code := range "jorsuwy_" {
		keys = append(keys, tea.Key{Code: code, Mod: tea.ModCtrl})
	}
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		s := screen.New(&out, rapid.IntRange(1, 50).Draw(t, "width"), rapid.IntRange(1, 20).Draw(t, "height"))
		m := newModel(ctx, noSession{}, nil, s, nil, Options{})
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, len(events)+len(keys)-1), 20, 60).Draw(t, "steps") {
			m.now = m.now.Add(time.Second)
			if step < len(events) {
				m.handle(events[step])
			} else {
				m.press(keys[step-len(events)])
			}
			if m.pager != nil {
				m.pager.view(s.Width, s.Height)
				continue
			}
			frame := m.frame()
			s.Finish(m.feed.take())
			out.Reset()
			s.Draw(nil, frame)
			if strings.Count(out.String(), "\n") >= max(s.Height-1, 1) {
				t.Fatalf("the live part is too tall: %q", out.String())
			}
		}
	})
}

func TestMentionsRank(t *testing.T) {
	project := names{
		files:   []string{"docs/main-ideas.md", "cmd/main.go", "domain/item.go", "src/", "src/UserList.tsx", "src/my notes.md", "vendor/a/b/main.go"},
		symbols: []Symbol{{"Server.Close", "server.go", 3}},
	}
	for query, want := range map[string]string{
		"main": "@cmd/main.go ", "ul": "@src/UserList.tsx ", "dom/it": "@domain/item.go ", "sr": "@src/",
		"notes": `@"src/my notes.md" `, "servclose": "Server.Close in @server.go ",
	} {
		if items := project.search(t.Context(), query); len(items) == 0 || items[0].insert != want {
			t.Errorf("%s gave %v, want %s first", query, items, want)
		}
	}
	for draft, want := range map[string]string{"see @a": "@a", "me@host": "", "看@文": "@文", "@a ": "", "(@pkg/@b": "@pkg/@b"} {
		if got := mentionAt(draft); got != want {
			t.Errorf("%q mentions %q, want %q", draft, got, want)
		}
	}
}

func TestHistoryIsBoundedAndKeepsTheNewest(t *testing.T) {
	h := history{path: filepath.Join(t.TempDir(), "prompts.jsonl")}
	for i := range 100 {
		if err := h.add("", fmt.Sprint(i, strings.Repeat("x", 30_000))); err != nil {
			t.Fatal(err)
		}
	}
	h.load()
	if info, _ := os.Stat(h.path); info.Size() > 2*historyBytes || !systest.HasMode(info, 0o600) || !strings.HasPrefix(h.prompts[len(h.prompts)-1], "99x") {
		t.Errorf("the file has %d bytes and mode %v", info.Size(), info.Mode())
	}
}

func TestALongTurnRings(t *testing.T) {
	t.Setenv("KITTY_WINDOW_ID", "1")
	t.Setenv("TMUX", "")
	for elapsed, want := range map[time.Duration]string{time.Second: "", time.Minute: "\a" + notification("kitty", "It works. ␛]0;")} {
		var out strings.Builder
		newModel(t.Context(), noSession{}, nil, screen.New(&out, 80, 24), nil, Options{}).handle(protocol.TurnEnded{Outcome: protocol.Done, Elapsed: elapsed, Text: "It\nworks. \x1b]0;"})
		if out.String() != want {
			t.Errorf("after %s it wrote %q", elapsed, out.String())
		}
	}
}

// recorder is a session that only notes what it is given.
type recorder struct {
	noSession
	got *[]protocol.Submission
}

func (r recorder) Submit(s protocol.Submission) error {
	*r.got = append(*r.got, s)
	return nil
}

// bench is a model on an 80 by 24 screen, with what it writes and submits.
type bench struct {
	*model
	out       strings.Builder
	submitted []protocol.Submission
}

func newBench(t *testing.T) *bench {
	b := &bench{}
	b.model = newModel(t.Context(), recorder{got: &b.submitted}, nil, screen.New(&b.out, 80, 24), nil, Options{})
	b.now = time.Now()
	return b
}

func TestNoNumberChoosesAutoMode(t *testing.T) {
	for _, rules := range [][]string{nil, {"Bash(make)"}} {
		for _, number := range "3456" {
			b := newBench(t)
			b.handle(protocol.Asked{ID: "q", Permission: &protocol.Permission{Rules: rules, OffersAuto: true}})
			b.dialogs[0].armed = true
			b.press(tea.Key{Code: number, Text: string(number)})
			if number == '3' && len(b.submitted) == 0 && !b.dialogs[0].onOther() {
				t.Errorf("with the rules %v, 3 is not No", rules)
			}
			if len(b.submitted) > 0 {
				t.Errorf("with the rules %v, %c gave %+v", rules, number, b.submitted)
			}
		}
	}
}

func TestAddressesAndPathsAreLinks(t *testing.T) {
	root := filepath.Clean(t.TempDir())
	if err := os.WriteFile(root+"/é.go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f := feed{width: 30, root: root, links: true}
	f.show(protocol.Notice{Text: "It serves http://localhost:8080/a/long/path/that/wraps. See é.go:3, not b.go or ../é.go"}, time.Now())
	var painted string
	for _, row := range f.take() {
		painted += text.Colourless.Paint(row, true)
	}
	web, file := "\x1b]8;;http://localhost:8080/a/long/path/that/wraps\x1b\\", root+"/%C3%A9.go\x1b\\é.go\x1b]8;;\x1b\\"
	if strings.Count(painted, web) != 2 || !strings.Contains(painted, file) || strings.Count(painted, "file://") != 1 {
		t.Errorf("got %q", painted)
	}
}

func TestACommandsPageIsAnsweredWhenClosed(t *testing.T) {
	b := newBench(t)
	b.handle(protocol.Asked{ID: "q", Page: &protocol.Page{Title: "make", Text: strings.Repeat("early\n", 50) + "\x1b[31mlast\n"}})
	if page := plain(b.pager.view(80, 24).Rows); !strings.Contains(page, "early\nlast\n") || !strings.HasSuffix(page, " make") {
		t.Errorf("the page is\n%s", page)
	}
	b.press(tea.Key{Code: 'q', Text: "q"})
	if b.pager != nil || len(b.submitted) != 1 || b.submitted[0].(protocol.Answer).ID != "q" {
		t.Errorf("after q: %+v", b.submitted)
	}
}
