package terminal

import (
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"lathe/internal/ui/terminal/text"
)

// background is what is known of the terminal's.
type background struct{ known, dark bool }

// hintedBackground reads the variable that some terminals set.
func hintedBackground() background {
	hint := os.Getenv("COLORFGBG")
	colour, err := strconv.Atoi(hint[strings.LastIndexByte(hint, ';')+1:])
	return background{known: err == nil, dark: colour < 7 || colour == 8}
}

func (m *model) recolour() { m.screen.Palette = paletteFor(m.profile, m.background, m.status.Theme) }

// paletteFor picks the colours for a terminal. A theme, such as "dark" or "light-ansi", overrules its background.
func paletteFor(profile colorprofile.Profile, b background, theme string) *text.Palette {
	if dark := strings.HasPrefix(theme, "dark"); dark || strings.HasPrefix(theme, "light") {
		b = background{known: true, dark: dark}
	}
	switch {
	case profile < colorprofile.ANSI:
		return text.Colourless
	case !b.known || profile == colorprofile.ANSI || strings.HasSuffix(theme, "ansi"):
		return text.Basic
	case !b.dark:
		return text.Light
	case profile == colorprofile.TrueColor:
		return text.Dusk
	}
	return text.Dark
}
