package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"lathe/internal/llm/llmtest"
	"lathe/internal/sys/filepath"
)

var (
	updateScreens = flag.Bool("update-screens", false, "rewrite the golden screens")
	saveScreens   = flag.String("save-screens", "", "also save each golden screen, with its colours, in this folder")
)

// scene is what a terminal test starts with. In the script, $HOME is the scratch home.
type scene struct {
	script        string
	files         map[string]string
	env           []string
	width, height int
	// background, such as #ffffff, is what the terminal says when asked.
	background string
	// command is run in place of plain lathe.
	command string
}

// stage makes the scene's project and starts its model.
func (s scene) stage(tb testing.TB, o llmtest.Options) (home string, server *llmtest.Server) {
	home, err := os.MkdirTemp("", "pane") // short, for tmux's socket
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err == nil {
		err = os.Mkdir(filepath.Join(home, "shop"), 0o700)
	}
	if err != nil {
		tb.Fatal(err)
	}
	for name, content := range s.files {
		put(tb, filepath.Join(home, "shop", name), content)
	}
	server = llmtest.New(strings.ReplaceAll(s.script, "$HOME", home), o)
	tb.Cleanup(func() {
		if err := server.Close(); err != nil {
			tb.Error(err)
		}
		_ = os.RemoveAll(home)
	})
	return home, server
}

func put(tb testing.TB, path, content string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		tb.Fatal(err)
	}
}

// pane is the real binary in a tmux of its own.
type pane struct {
	*testing.T
	home   string
	env    []string
	server *llmtest.Server
}

func openPane(t *testing.T, s scene) *pane {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("this test needs tmux")
	}
	t.Parallel()
	p := &pane{T: t}
	p.home, p.server = s.stage(t, llmtest.Options{Key: testKey})
	p.env = append(environment(p.home, p.server.URL), "LANG=C.UTF-8", "SHELL=/bin/sh", "ANTHROPIC_MODEL=claude-sonnet-5-6")
	config := "set -g status off\nset -g history-limit 50000\nset -s extended-keys on\nset -g remain-on-exit on\nset -s set-clipboard on\nset -g default-terminal screen-256color\n"
	if s.background != "" {
		config += fmt.Sprintf("set -g window-style 'bg=%s'\n", s.background)
	}
	put(t, filepath.Join(p.home, "tmux.conf"), config)
	if s.width == 0 {
		s.width, s.height = 80, 24
	}
	command := s.command
	if command == "" {
		command = "lathe"
	}
	p.tmux("-f", filepath.Join(p.home, "tmux.conf"), "new-session", "-d", "-x", strconv.Itoa(s.width), "-y", strconv.Itoa(s.height),
		"-c", filepath.Join(p.home, "shop"), "exec env "+strings.Join(s.env, " ")+" "+command)
	t.Cleanup(func() { p.tmux("kill-server") })
	if s.command == "" {
		p.see("❯")
	}
	return p
}

func (p *pane) tmux(args ...string) string {
	p.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(p.home, "tmux")}, args...)...)
	cmd.Env = p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

func (p *pane) keys(names ...string) { p.tmux(append([]string{"send-keys"}, names...)...) }
func (p *pane) typeIn(s string)      { p.keys("-l", "--", s) }

// say types a line, and sends it once it shows.
func (p *pane) say(line string) {
	p.Helper()
	p.typeIn(line)
	p.until("the draft", func() bool { return strings.Contains(p.caretRow(), line[strings.LastIndexByte(line, ' ')+1:]) })
	p.keys("Enter")
}

func (p *pane) get(format string) string {
	return strings.TrimSpace(p.tmux("display-message", "-p", format))
}

func (p *pane) caretRow() string {
	row := p.get("#{cursor_y}")
	return strings.TrimSpace(p.tmux("capture-pane", "-p", "-S", row, "-E", row))
}

func (p *pane) screen() string { return p.tmux("capture-pane", "-p") }

// all is the scrollback and the screen, with rows that the terminal wrapped joined again.
func (p *pane) all() string { return p.tmux("capture-pane", "-p", "-J", "-S", "-") }

func (p *pane) until(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s:\n%s", what, p.tmux("capture-pane", "-p", "-S", "-40"))
		}
	}
}

// see waits until each text is on the screen.
func (p *pane) see(texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.until(strconv.Quote(text), func() bool { return strings.Contains(p.screen(), text) })
	}
}

// rest waits for a text and then for the turn to be over.
func (p *pane) rest(text string) {
	p.Helper()
	p.see(text)
	p.until("the turn's end", func() bool { return !strings.Contains(p.screen(), "Esc stops") })
}

func (p *pane) draftIs(row string) {
	p.Helper()
	p.until("the draft "+row, func() bool { return p.caretRow() == strings.TrimSpace("❯ "+row) })
}

func (p *pane) once(texts ...string) {
	p.Helper()
	all := p.all()
	for _, text := range texts {
		if n := strings.Count(all, text); n != 1 {
			p.Fatalf("%q shows %d times:\n%s", text, n, all)
		}
	}
}

// open lets a script past its `await $HOME/name`.
func (p *pane) open(name string) { put(p, filepath.Join(p.home, name), "") }

func (p *pane) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.home, "shop", name))
	return string(data)
}

var changing = regexp.MustCompile(`[⠀-⣿]|\b\d+s\b`)

// A running agent's row gains a clock after two seconds, which takes room from its title.
var running = regexp.MustCompile(`(?m)^(○ Agent .{10}).*?( · \d calls?).*$`)

// golden compares the scrollback and screen with a file, but for the spinner and the clock.
func (p *pane) golden(name string) {
	p.Helper()
	p.goldenFrom(name, "-")
}

// goldenPage is golden for the alternate screen, which has no scrollback.
func (p *pane) goldenPage(name string) {
	p.Helper()
	p.goldenFrom(name, "0")
}

func (p *pane) goldenFrom(name, firstRow string) {
	p.Helper()
	capture := func() string {
		return strings.TrimRight(changing.ReplaceAllString(p.tmux("capture-pane", "-p", "-S", firstRow), "~"), "\n") + "\n"
	}
	path := filepath.Join("testdata", "screens", name+".txt")
	if *updateScreens {
		time.Sleep(200 * time.Millisecond) // there is nothing yet to wait for
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if err := os.WriteFile(path, []byte(capture()), 0o644); err != nil {
			p.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	p.until("the screen in "+path, func() bool {
		return running.ReplaceAllString(capture(), "$1$2") == running.ReplaceAllString(string(want), "$1$2")
	})
	if *saveScreens != "" {
		put(p, filepath.Join(*saveScreens, strings.ReplaceAll(p.Name(), "/", "-")+"-"+name+".ansi"), p.tmux("capture-pane", "-p", "-e", "-N", "-S", firstRow))
	}
}

// streamed is a script's text block that comes in the given parts. A part that starts with ! is a step.
func streamed(parts ...string) string {
	script := `event {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}` + "\n"
	for _, part := range parts {
		if step, ok := strings.CutPrefix(part, "!"); ok {
			script += step + "\n"
			continue
		}
		quoted, _ := json.Marshal(part)
		script += fmt.Sprintf(`event {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`+"\n", quoted)
	}
	return script + `event {"type":"content_block_stop","index":0}` + "\n"
}
