package network

import "net/netip"

// IsPrivate reports whether an address is anything but a public one on the internet.
func IsPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if raw := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // IPv4 behind NAT64
		address = netip.AddrFrom4([4]byte(raw[12:]))
	}
	for _, reserved := range []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10"} {
		if netip.MustParsePrefix(reserved).Contains(address) {
			return true
		}
	}
	return !address.IsGlobalUnicast() || address.IsPrivate()
}
