// Package linux tests the scripts that the .deb and the .rpm run, on an /etc of their own.
package linux

import (
	"os/exec"
	"testing"
)

func TestProfileIsOnOnlyWhereItIsUnderstood(t *testing.T) {
	isolated := []string{
		"--ro-bind", "/", "/", "--dev", "/dev", "--unshare-user", "--tmpfs", "/etc", "--dir", "/etc/apparmor.d", "--dir", "/etc/bin",
		"--clearenv", "--setenv", "PATH", "/etc/bin:/usr/bin:/bin", "sh", "-ec",
	}
	if err := exec.Command("bwrap", append(isolated, ":")...).Run(); err != nil {
		t.Skip("bubblewrap does not work here:", err)
	}
	const (
		// tool NAME BODY stands in for one of AppArmor's programs, and show says what is in its folder.
		helpers = `tool() { printf '#!/bin/sh\n%s\n' "$2" >/etc/bin/$1; chmod +x /etc/bin/$1; }
			show() { find /etc/apparmor.d -mindepth 1 -printf '%y:%l '; echo .; }
			tool aa-enabled true
			tool apparmor_parser '[ $1 != --replace ] || echo load'
			`
		link = "l:/usr/share/lathe/apparmor/lathe .\n"
	)
	for name, test := range map[string]struct{ script, want string }{
		"no AppArmor":     {"rm /etc/bin/*; rmdir /etc/apparmor.d; ./postinstall; ./preremove remove; ls /etc", "bin\n"},
		"AppArmor 3":      {"tool apparmor_parser false; ./postinstall; show; ./preremove remove", ".\n"},
		"dpkg":            {"./postinstall; ./preremove upgrade; show; ./postinstall; ./preremove remove; show", "load\n" + link + "load\n.\n"},
		"rpm":             {"./postinstall; ./preremove 1; show; ./preremove 0; show", "load\n" + link + ".\n"},
		"switched off":    {"tool aa-enabled false; ./postinstall; show", link},
		"load is refused": {"tool apparmor_parser '[ $1 != --replace ]'; ./postinstall 2>/dev/null; show", link},
		"an own profile":  {"touch /etc/apparmor.d/lathe; ./postinstall; ./preremove remove; show", "load\nf: .\n"},
	} {
		got, err := exec.Command("bwrap", append(isolated, helpers+test.script)...).CombinedOutput()
		if err != nil || string(got) != test.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, test.want)
		}
	}
}
