package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// kernel is an inotify instance. It is read only on request: a library that reads it in the background
// could not say whether an event is still on its way.
type kernel struct {
	fd      int
	cleanup runtime.Cleanup
	folders map[int32]string // by watch
	most    int
	buf     []byte
}

func openKernel() *kernel {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	// The user's editor draws on the same allowance.
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowed, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	k := &kernel{fd: fd, folders: map[int32]string{}, most: allowed / 4, buf: make([]byte, 16<<10)}
	k.cleanup = runtime.AddCleanup(k, func(fd int) { _ = unix.Close(fd) }, fd)
	return k
}

// close does not wait, as the kernel takes some milliseconds over it.
func (k *kernel) close() {
	k.cleanup.Stop()
	go unix.Close(k.fd) //nolint:errcheck // nothing was written
}

// add reports false if the folder's changes would go unseen.
func (k *kernel) add(root, folder string) bool {
	const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	abs := path.Join(root, folder)
	watch, err := unix.InotifyAddWatch(k.fd, abs, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err != nil {
		// The parent's watch tells when such a folder comes back or can be read.
		return folder != "" && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOTDIR))
	}
	k.folders[int32(watch)] = folder
	return len(k.folders) <= k.most && isLocal(abs)
}

// isLocal reports whether every write to a folder goes through this kernel. On a network or a
// virtual machine's share, another computer may write.
func isLocal(folder string) bool {
	const zfs = 0x2FC12FC1
	var info unix.Statfs_t
	if unix.Statfs(folder, &info) != nil {
		return false
	}
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// drain passes on the path of each queued event. It reports false if those do not tell everything.
func (k *kernel) drain(changed func(path string)) (complete bool) {
	const maskAt, lengthAt = 4, 12 // offsets in struct inotify_event
	for complete = true; ; {
		n, err := unix.Read(k.fd, k.buf)
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := k.buf[:n]; len(rest) > 0; {
			watch := int32(binary.NativeEndian.Uint32(rest))
			mask := binary.NativeEndian.Uint32(rest[maskAt:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[lengthAt:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			rest = rest[end:]
			if mask&unix.IN_IGNORED != 0 {
				delete(k.folders, watch)
			}
			if mask&unix.IN_ISDIR != 0 || len(name) == 0 { // a folder, a lost watch or a full queue
				complete = false
			} else {
				changed(path.Join(k.folders[watch], string(name)))
			}
		}
	}
}
