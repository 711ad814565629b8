package app

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
	"lathe/internal/sys/wording"
)

func (app *App) tellAtStart() {
	for _, notice := range app.spec.Notices {
		app.Warn(notice)
	}
	if skipped := app.spec.Config.Skipped; len(skipped) > 0 {
		app.Warn("This project is not trusted, so these were skipped: " + strings.Join(skipped, "; ") + ". Run `lathe trust` to see them, or pass --trust.")
	}
}

// tellUnused names what has no effect, the first time that it is there.
func (app *App) tellUnused() {
	unused := app.spec.Config.Unused()
	for _, role := range app.library.Library().Agents {
		unused = append(unused, role.Problems...)
	}
	unused = app.notYetTold(unused)
	if len(unused) > 0 {
		list := strings.ReplaceAll(wording.Lines(unused, 20), "\n", "\n  ")
		app.Warn("These parts of your set-up have no effect in lathe. `lathe doctor` and /agents list them again.\n  " + list)
	}
}

// notYetTold gives the lines that no earlier run has shown, and notes that this one has.
// What a script was told on its stderr does not count for a person at the terminal.
func (app *App) notYetTold(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	path := filepath.Join(app.spec.Config.Dirs.State, "told")
	told, _ := os.ReadFile(path)
	known := len(told)
	lines = slices.DeleteFunc(lines, func(line string) bool {
		mark := fmt.Sprintf("%.8x %t\n", sha256.Sum256([]byte(line)), app.spec.FrontEnd.Dialogs)
		if strings.Contains(string(told[:known]), mark) {
			return true
		}
		told = append(told, mark...)
		return false
	})
	if len(lines) > 0 {
		_ = textfile.Write(path, told, 0o600) // at worst they are shown again
	}
	return lines
}
