package confine

import (
	"fmt"
	"slices"

	"lathe/internal/guard/egress"
	"lathe/internal/guard/sandbox"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/paths"
)

const hostTemporary = "/tmp"

// Resume makes what a conversation left in /tmp its own again.
func (c *Confiner) Resume(conversation string) {
	if conversation != "" {
		c.Temporary.Resume(filepath.Join(c.dirs.Cache, "tmp", filepath.Base(conversation)+".json"))
	}
}

// shareTemporary gives the command the conversation's part of /tmp. Where that cannot be written, it has one to itself.
func (h *Confinement) shareTemporary(p *sandbox.Policy) {
	temporary := h.confiner.Temporary
	if paths.Within(paths.Resolve(hostTemporary), p.Root) {
		return
	}
	if !sandbox.ReplacesTemporary {
		h.shareTemporaryInPlace(p)
		return
	}
	inside, scratch, leave, err := temporary.Enter(append([]string{p.Root}, h.order.Command.Writable...))
	if err != nil {
		return
	}
	h.releases = append(h.releases, leave)
	p.Temporary = inside
	p.Variables = append(p.Variables, "TMPDIR="+scratch)
	p.Visible = slices.DeleteFunc(p.Visible, temporary.Owns)
	p.Writable = append(p.Writable, scratch)
}

func (h *Confinement) shareTemporaryInPlace(p *sandbox.Policy) {
	scratch, foreign, leave, err := h.confiner.Temporary.EnterInPlace()
	if err != nil {
		return
	}
	h.releases = append(h.releases, leave)
	p.Temporary, p.SharesTemporary, p.Foreign = scratch, true, foreign
}

// connect gives the command its way to the network.
func (h *Confinement) connect(p *sandbox.Policy) error {
	gateway := h.confiner.openGateway(h.order.Config.Getenv)
	if gateway == nil {
		h.confiner.notice("Sandboxed commands have no network here, and cannot reach each other's servers. That needs nsenter (util-linux) and nested user namespaces.")
		return nil
	}
	pass, err := gateway.Open(h.order.Workspace, h.order.Command.Network)
	if err != nil {
		return err
	}
	h.pass = pass
	h.releases = append(h.releases, pass.Close)
	p.Variables = append(p.Variables, pass.Env()...)
	p.ClosedPorts = pass.ClosedPorts()
	return nil
}

// openGateway is nil if the sandbox has no network that lathe can reach into.
func (c *Confiner) openGateway(getenv func(string) string) *egress.Gateway {
	c.opening.Do(func() {
		if inside, private := c.Sandbox.Network(); inside != nil {
			c.gateway.Store(egress.New(inside, private, getenv, c.notice))
		}
	})
	return c.gateway.Load()
}

// Serves reports whether a port of the host's localhost is that of a sandboxed command.
func (c *Confiner) Serves(port uint16) bool {
	gateway := c.gateway.Load()
	return gateway != nil && gateway.Serves(port)
}

// catchUp lets any call see the ports and the temporary files that background commands have made. It gives notes for the model.
func (h *Confinement) catchUp() (notes []string) {
	if gateway := h.confiner.gateway.Load(); gateway != nil {
		if h.order.Command != nil && h.pass == nil {
			gateway.Sync()
		}
		notes = gateway.Notes(h.order.Workspace)
	}
	for _, path := range h.confiner.Temporary.Sync() {
		const note = "%s/%s existed before, and is unchanged. Outside the sandbox, the one that a command wrote is %s."
		notes = append(notes, fmt.Sprintf(note, hostTemporary, filepath.Base(path), path))
	}
	return notes
}
