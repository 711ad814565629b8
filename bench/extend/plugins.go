package main

import (
	"fmt"
	"os/exec"
	"time"

	"lathe/bench/internal/scratch"
	"lathe/internal/config/plugin"
	"lathe/internal/llm/llmtest"
)

// plugins compares a home without any to one with a marketplace's first twenty, and one with all that it holds.
func plugins() {
	market := scratch.Must(plugin.ReadMarketplace(*marketplace))
	var names []string
	for _, entry := range market.Entries {
		if folder, _ := market.Folder(entry); folder != "" {
			names = append(names, entry.Get("name").Str)
		}
	}
	project := newProject(0, 0)
	defer project.Remove()
	counts := []int{0, min(20, len(names)), len(names)}
	var homes []scratch.Home
	for _, count := range counts {
		home := scratch.New()
		defer home.Remove()
		homes = append(homes, home)
		if count > 0 {
			home.Run(string(project), *lathe, "plugin", "marketplace", "add", market.Root)
			home.Run(string(project), append([]string{*lathe, "plugin", "install"}, names[:count]...)...)
		}
	}
	times := make([][]time.Duration, len(homes))
	sizes := make([]int, len(homes))
	for range *runs {
		for i, home := range homes {
			var first time.Time
			began := run(home, string(project), func(r *llmtest.Request, _ *exec.Cmd) string {
				first, sizes[i] = r.At, len(r.Body)
				return "text Done."
			}, "--settings", `{"disableAllHooks": true}`) // what a hook takes is its own
			times[i] = append(times[i], first.Sub(began))
		}
	}
	fmt.Printf("no plugins: %.1f ms to a first request of %d bytes\n", median(times[0]), sizes[0])
	for i := 1; i < len(homes); i++ {
		fmt.Printf("%d plugins add %.1f ms and %d bytes\n", counts[i], median(times[i])-median(times[0]), sizes[i]-sizes[0])
	}
}
