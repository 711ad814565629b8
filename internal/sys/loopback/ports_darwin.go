package loopback

import "errors"

// ports is not needed here, where a sandbox has the host's own loopback.
func (n *Network) ports() (map[uint16]bool, error) { return nil, errors.ErrUnsupported }
