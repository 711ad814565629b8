package terminal

import (
	"slices"
	"strconv"
	"strings"
)

// A terminal cannot be asked whether it has links or notifications, so the variables that it sets must tell.

// emulator names the terminal in lower case, looking past tmux where that is possible.
func emulator(getenv func(string) string) string {
	for _, sign := range [][2]string{
		{"KITTY_WINDOW_ID", "kitty"}, {"GHOSTTY_RESOURCES_DIR", "ghostty"}, {"WEZTERM_PANE", "wezterm"},
		{"ITERM_SESSION_ID", "iterm2"}, {"KONSOLE_VERSION", "konsole"}, {"WT_SESSION", "windows"}, {"ALACRITTY_WINDOW_ID", "alacritty"},
	} {
		if getenv(sign[0]) != "" {
			return sign[1]
		}
	}
	for _, variable := range []string{"LC_TERMINAL", "TERM_PROGRAM"} {
		if name := getenv(variable); name != "" {
			return strings.ToLower(name)
		}
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(getenv("TERM"), "xterm-"), "-")
	return name
}

// hasLinks reports whether to write OSC 8. tmux passes links on where it can, and drops them where it cannot.
func hasLinks(getenv func(string) string) bool {
	if forced := getenv("FORCE_HYPERLINK"); forced != "" {
		return forced != "0"
	}
	const firstVTEWithLinks = 5002
	vte, _ := strconv.Atoi(getenv("VTE_VERSION"))
	known := []string{"kitty", "ghostty", "wezterm", "iterm2", "konsole", "windows", "alacritty", "foot", "vscode", "zed", "tmux"}
	return vte >= firstVTEWithLinks || slices.Contains(known, emulator(getenv))
}
