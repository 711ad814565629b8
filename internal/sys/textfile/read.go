// Package textfile reads, edits and writes files without disturbing what it was
// not asked to change: encoding, line endings, mode and links.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"lathe/internal/sys/disk"
)

// MaxText is the size of the largest file that ReadText takes.
const MaxText = 4 << 20

// The reasons for which a file is refused. Each arrives in an *fs.PathError.
var (
	ErrFolder   = errors.New("is a folder")
	ErrSpecial  = errors.New("not a regular file")
	ErrTooLarge = errors.New("too large")
	ErrBinary   = errors.New("not text (it holds NUL bytes)")
)

// ReadText returns an instruction or settings file as valid UTF-8 with no BOM.
// Its lines end in LF or CRLF, and a byte that does not decode becomes StandIn.
func ReadText(path string) (string, error) {
	raw, _, err := Read(path, MaxText)
	if err != nil {
		return "", err
	}
	doc, err := Decode(raw)
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return Printable(doc.lined), nil
}

// Read returns the bytes of a regular file of at most limit bytes, and its state
// before they were read. It never waits on a pipe and never opens a device.
func Read(path string, limit int64) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if err := readable(info, limit); err != nil {
		return nil, info, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	f, err := disk.Open(path)
	if err != nil {
		return nil, info, err
	}
	defer func() { _ = f.Close() }()
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(f, limit+1))
	if err == nil && n > limit {
		err = &fs.PathError{Op: "read", Path: path, Err: tooLarge(limit)}
	}
	return buf.Bytes(), info, err
}

func readable(info fs.FileInfo, limit int64) error {
	if err := regular(info); err != nil {
		return err
	}
	if info.Size() > limit {
		return tooLarge(limit)
	}
	return nil
}

func regular(info fs.FileInfo) error {
	switch mode := info.Mode(); {
	case mode.IsRegular():
		return nil
	case mode.IsDir():
		return ErrFolder
	case mode&fs.ModeNamedPipe != 0:
		return fmt.Errorf("a named pipe, %w", ErrSpecial)
	case mode&fs.ModeSocket != 0:
		return fmt.Errorf("a socket, %w", ErrSpecial)
	default:
		return fmt.Errorf("a device, %w", ErrSpecial)
	}
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w (the limit is %s)", ErrTooLarge, Size(limit))
}

// Size shows a number of bytes as people write it.
func Size(n int64) string {
	switch {
	case n < 10<<10:
		return fmt.Sprintf("%d bytes", n)
	case n < 1<<20:
		return fmt.Sprintf("%d KB", n>>10)
	case n < 100<<20:
		return fmt.Sprintf("%.3g MB", float64(n)/(1<<20))
	default:
		return fmt.Sprintf("%d MB", n>>20)
	}
}
