#!/bin/sh
# Installs lathe for this user, on Linux or macOS, or upgrades it.
#
#   sh install.sh ADDRESS [DIRECTORY]
#
# ADDRESS is the URL under which a release's files are. DIRECTORY is ~/.local/bin unless given.
set -eu

fail() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

platform() {
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	MINGW* | MSYS* | CYGWIN*) fail "on Windows, use install.ps1" ;;
	*) fail "there is no release for $(uname -s)" ;;
	esac
	case $(uname -m) in
	x86_64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no release for $(uname -m)" ;;
	esac
	echo "$os-$arch"
}

download() { # NAME
	if has curl; then
		curl -fsSL -o "$work/$1" -- "$address/$1"
	elif has wget; then
		wget -q -t 1 -O "$work/$1" -- "$address/$1"
	else
		fail "it needs curl or wget"
	fi || fail "could not download $address/$1"
}

sha256() { # FILE
	if has sha256sum; then
		sha256sum <"$1"
	else
		shasum -a 256 <"$1"
	fi | cut -d' ' -f1
}

# unpack leaves the release's program in $work/bin.
unpack() {
	target=$(platform)
	download checksums.txt
	line=$(grep -E -m 1 "^[0-9a-f]{64}  lathe-[0-9A-Za-z.+-]+-$target\.tar\.gz\$" "$work/checksums.txt") ||
		fail "$address/checksums.txt lists no archive for $target"
	archive=${line##* }
	download "$archive"
	[ "$(sha256 "$work/$archive")" = "${line%% *}" ] || fail "$archive does not match its checksum"
	tar -xzf "$work/$archive" -C "$work" --strip-components 1 "${archive%.tar.gz}/bin/lathe"
}

# replace tries the program beside the old one, since /tmp may forbid running it. Then it renames
# it, which is atomic and does not disturb a lathe that is running.
replace() {
	mkdir -p "$directory"
	[ ! -d "$directory/lathe" ] || fail "$directory/lathe is a directory"
	draft=$(mktemp "$directory/.lathe.XXXXXX")
	cat "$work/bin/lathe" >"$draft"
	chmod 755 "$draft"
	version=$("$draft" --version </dev/null) || fail "the new lathe does not run on this machine"
	mv -f "$draft" "$directory/lathe"
}

advise() {
	printf 'Installed %s as %s\n' "$version" "$directory/lathe"
	found=$(command -v lathe) || found=
	[ ! "$found" -ef "$directory/lathe" ] || return 0
	[ -z "$found" ] || printf 'Another lathe comes first on your PATH: %s\n' "$found"
	quoted=$(printf '%s\n' "$directory" | sed "s/'/'\\\\''/g")
	echo "To put it on your PATH, add this line to ~/.bashrc, ~/.zshrc or your shell's equivalent:"
	printf "  export PATH='%s':\"\$PATH\"\n" "$quoted"
}

clean_up() {
	rm -rf "$work" ${draft:+"$draft"}
	# Take back the directories that were made, if they are still empty.
	while [ "$directory" != "$existing" ] && rmdir "$directory" 2>/dev/null; do
		directory=$(dirname "$directory")
	done
}

main() {
	[ -n "${1:-}" ] || fail "give the release's address: sh install.sh ADDRESS [DIRECTORY]"
	address=${1%/}
	directory=${2:-$HOME/.local/bin}
	case $directory in
	/*) ;;
	\~ | \~/*) directory=$HOME${directory#\~} ;; # in quotes, which the user's shell left alone
	*) directory=$PWD/$directory ;;
	esac
	directory=${directory%/}
	existing=$directory
	until [ -e "$existing" ]; do existing=$(dirname "$existing"); done

	draft=
	work=$(mktemp -d)
	trap clean_up EXIT
	trap 'exit 1' HUP INT TERM
	unpack
	replace
	advise
}

# The braces keep a script that was cut short in a pipe from running, even with fewer arguments.
{ main "$@"; }
