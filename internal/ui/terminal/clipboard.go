package terminal

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"lathe/internal/llm"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
	"lathe/internal/sys/picture"
	"lathe/internal/sys/textfile"
)

const (
	clipboardPatience = 5 * time.Second
	mostImageBytes    = 50 << 20
)

// copy asks both the terminal, which works over SSH, and the desktop, since either may decline.
func (m *model) copy(s string) {
	m.screen.Write(ansi.SetSystemClipboard(s))
	m.start(func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, clipboardPatience)
		defer cancel()
		argv, _ := clipboardTools()
		cmd := clipboardCommand(ctx, argv)
		cmd.Stdin = strings.NewReader(s)
		_ = cmd.Run()
		return nil
	})
}

func (m *model) pasteImage() {
	m.start(func() tea.Msg {
		image, err := clipboardImage(m.ctx)
		return doneMsg(func() { m.attach(image, err) })
	})
}

func clipboardImage(ctx context.Context) (picture.Picture, error) {
	ctx, cancel := context.WithTimeout(ctx, clipboardPatience)
	defer cancel()
	_, argv := clipboardTools()
	data, err := clipboardCommand(ctx, argv).Output()
	if errors.Is(err, exec.ErrNotFound) {
		return picture.Picture{}, fmt.Errorf("reading the clipboard needs %s; install it, or paste the image's path", argv[0])
	}
	if digits, ok := bytes.CutPrefix(data, []byte("«data PNGf")); ok {
		data, err = hex.DecodeString(strings.TrimRight(string(digits), "»\n"))
	}
	if err != nil || !picture.Is(data) {
		return picture.Picture{}, errors.New("the clipboard holds none")
	}
	return picture.Load(data)
}

// attachFile attaches the image that a paste names, as a terminal writes a file that is dropped on it.
func (m *model) attachFile(pasted string) {
	path := strings.Trim(strings.TrimSpace(pasted), `'"`)
	if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path))) {
		return
	}
	names := []string{path, strings.ReplaceAll(path, `\`, "")}
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		names = []string{paths.FromURL(address)}
	}
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = filepath.Join(paths.Home(), rest)
		}
		if _, err := os.Stat(name); err == nil {
			var image picture.Picture
			data, _, err := textfile.Read(name, mostImageBytes)
			if err == nil {
				image, err = picture.Load(data)
			}
			m.attach(image, err)
			return
		}
	}
}

func (m *model) attach(image picture.Picture, err error) {
	if err != nil {
		m.report(fmt.Errorf("no image was attached: %w", err))
		return
	}
	m.draft.Attach(llm.Block{Kind: "image", MediaType: image.MediaType, Data: image.Data})
	m.say("Attached "+image.String(), "")
}
