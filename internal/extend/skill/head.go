package skill

import (
	"bytes"

	"lathe/internal/sys/disk"
)

// headBytes is enough for nearly any front matter, and the line after it.
const headBytes = 2048

// readHead gives a file's front matter and the start of its body, which is all that a listing needs.
// A start reads hundreds of these, and this takes a third of the system calls of reading each whole.
// It gives up on a link, and on anything else that is not plain.
func readHead(path string) (text string, ok bool) {
	var buffer [headBytes]byte
	head := disk.ReadStart(path, buffer[:])
	body := head
	if bytes.HasPrefix(head, []byte("---\n")) {
		_, body, _ = bytes.Cut(head, []byte("\n---\n"))
	} else if !bytes.HasPrefix(head, []byte("#")) {
		return "", false
	}
	_, rest, hasLine := bytes.Cut(bytes.TrimLeft(body, " \t\r\n"), []byte("\n"))
	return string(head[:len(head)-len(rest)]), hasLine && bytes.IndexByte(head, 0) < 0
}
