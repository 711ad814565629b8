package checkpoint

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"lathe/internal/sys/clone"
	"lathe/internal/sys/disk"
	"lathe/internal/sys/filepath"
	"lathe/internal/sys/textfile"
)

// APFS cannot clone into the middle of a file. There a large file's clone lies in a folder beside
// the pack, and the pack has a hole of its size, so that it still tells how much is stale.

// cloneWhole is a variable so that tests can stand in for APFS.
var cloneWhole = clone.Whole

func clonesOf(pack string) string { return pack + ".clones" }

// clonePath has the checksum in it, since a failed snapshot's places are used again.
func (p *pack) clonePath(at place) string {
	return filepath.Join(clonesOf(p.file.Name()), fmt.Sprintf("%d-%d-%08x", at.offset, at.size, at.sum))
}

// addClone fails with errors.ErrUnsupported if the file must be copied instead.
func (p *pack) addClone(source *os.File) (place, error) {
	draft := p.file.Name() + ".draft"
	_ = os.Remove(draft) // left by a lathe that was killed
	if cloneWhole(source, draft) != nil {
		return place{}, errors.ErrUnsupported
	}
	defer func() { _ = os.Remove(draft) }()
	if err := errors.Join(os.Chmod(draft, 0o600), os.MkdirAll(clonesOf(p.file.Name()), 0o700)); err != nil {
		return place{}, err
	}
	file, err := disk.Open(draft)
	if err != nil {
		return place{}, err
	}
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return place{}, err
	}
	if size < large { // it has just shrunk
		return place{}, errors.ErrUnsupported
	}
	at := place{p.end, size, sum.Sum32()}
	if err := errors.Join(os.Rename(draft, p.clonePath(at)), p.file.Truncate(p.end+size)); err != nil {
		return place{}, err
	}
	p.end += size
	return at, nil
}

func (p *pack) readClone(at place) (data []byte, found bool) {
	if at.size < large {
		return nil, false
	}
	data, err := os.ReadFile(p.clonePath(at))
	return data, err == nil && crc32.ChecksumIEEE(data) == at.sum
}

func removePack(path string) {
	_ = os.Remove(path)
	textfile.RemoveAll(clonesOf(path))
}
