package proc

import (
	"bytes"
	"context"
	"fmt"
	"time"
)

// MaxCapture is how much of each stream Run keeps.
const MaxCapture = 1 << 20

// Output is what a finished command wrote, and how it ended.
type Output struct {
	Status
	Stdout, Stderr []byte
	// Cut counts the bytes that were dropped beyond MaxCapture.
	Cut int64
}

// Run starts c, waits for it and captures its output as text. An exit code is not an
// error. If ctx ends or a timeout above zero passes, the tree is stopped, and
// the output so far comes with an error that wraps the context's.
func (s *Supervisor) Run(ctx context.Context, c Command, timeout time.Duration) (Output, error) {
	if err := ctx.Err(); err != nil {
		return Output{}, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var stdout, stderr capture
	outTap, err := NewTap(&stdout)
	if err != nil {
		return Output{}, err
	}
	defer outTap.Release()
	errTap, err := NewTap(&stderr)
	if err != nil {
		return Output{}, err
	}
	defer errTap.Release()
	c.Stdout, c.Stderr = outTap.File, errTap.File
	p, err := s.Start(c)
	if err != nil {
		return Output{}, err
	}
	var out Output
	select {
	case <-p.Exited():
		out.Status = p.Wait()
	case <-ctx.Done():
		p.Stop()
		out.Code = -1
		err = fmt.Errorf("%s was stopped: %w", c.Argv[0], ctx.Err())
	}
	outTap.Detach()
	errTap.Detach()
	out.Stdout = stdout.text()
	out.Stderr = stderr.text()
	out.Cut = stdout.cut + stderr.cut
	return out, err
}

type capture struct {
	kept bytes.Buffer
	cut  int64
}

func (c *capture) text() []byte { return []byte(Decode(c.kept.String())) }

func (c *capture) Write(p []byte) (int, error) {
	n := min(len(p), MaxCapture-c.kept.Len())
	c.kept.Write(p[:n])
	c.cut += int64(len(p) - n)
	return len(p), nil
}
