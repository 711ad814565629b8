package app_test

import (
	"lathe/internal/app"
	"lathe/internal/config"
	"lathe/internal/feature/mcp"
	"lathe/internal/protocol"
)

func (w *world) open() protocol.Session {
	dirs, err := config.FindDirs(w.root)
	must(w.t, err)
	cfg, err := config.Load(dirs, config.Options{})
	must(w.t, err)
	session, err := app.Open(w.t.Context(), app.Spec{
		Config: cfg, FrontEnd: w.frontEnd, FallbackModel: fallbackModel, MaxTurns: 12, Until: w.until, Hooks: w.hooks(),
		Servers: []mcp.Config{{Name: "sim", Transport: mcp.Relay(w.serveMCP)}},
	})
	must(w.t, err)
	return session
}
