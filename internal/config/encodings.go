package config

import (
	"fmt"

	"lathe/internal/sys/textfile"
)

// FileEncodings reads the "fileEncodings" key.
func (c *Config) FileEncodings() (*textfile.Encodings, error) {
	var labels map[string]string
	source, err := c.Get("fileEncodings", &labels)
	if err != nil {
		return nil, err
	}
	encodings, err := textfile.NewEncodings(c.Dirs.Root, labels)
	if err != nil {
		return nil, fmt.Errorf(`%s: "fileEncodings": %w`, source, err)
	}
	return encodings, nil
}
