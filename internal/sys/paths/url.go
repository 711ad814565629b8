package paths

import (
	"net/url"
	"strings"

	"lathe/internal/sys/filepath"
)

// URL gives the file: address of a clean, absolute path. A drive goes into its path, and a share's server is its host.
func URL(path string) *url.URL {
	if strings.HasPrefix(filepath.Volume(path), "//") {
		server, rest, _ := strings.Cut(path[len("//"):], "/")
		return &url.URL{Scheme: "file", Host: server, Path: "/" + rest}
	}
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}
}

// FromURL gives the path in a file: address.
func FromURL(address *url.URL) string {
	if !filepath.OnWindows {
		return address.Path
	}
	if address.Host != "" && address.Host != "localhost" {
		if strings.HasSuffix(address.Host, ":") { // a drive, with a slash too few before it
			return filepath.Clean(address.Host + address.Path)
		}
		return filepath.Clean("//" + address.Host + address.Path)
	}
	if path := strings.TrimPrefix(address.Path, "/"); filepath.Volume(path) != "" {
		return filepath.Clean(path)
	}
	return filepath.Clean(address.Path)
}
