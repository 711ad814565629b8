# Prints what the user's start-up files defined, as "kind NUL name NUL value NUL" on descriptor 3.
\builtin unset HISTFILE
\builtin set -f +eu
IFS=$'\n'
{
	for __name in $(\builtin compgen -a); do
		\builtin printf 'quoted alias\0%s\0' "$__name"
		\builtin alias -- "$__name" # macOS has bash 3.2, which lacks BASH_ALIASES
		\builtin printf '\0'
	done
	for __name in $(\builtin compgen -A function); do
		\builtin printf 'function\0%s\0' "$__name"
		\builtin declare -f -- "$__name"
		\builtin printf '\0'
	done
	for __name in $(\builtin compgen -e); do
		\builtin printf 'variable\0%s\0%s\0' "$__name" "${!__name}"
	done
	for __name in $(\builtin compgen -v); do
		\builtin printf 'declaration\0%s\0' "$__name"
		\builtin declare -p -- "$__name"
		\builtin printf '\0'
	done
	for __name in extglob globstar dotglob nullglob nocaseglob; do
		\builtin shopt -q "$__name" && \builtin printf 'option\0%s\0\0' "$__name"
	done
	for __name in pipefail noclobber; do
		[[ -o $__name ]] && \builtin printf 'option\0%s\0\0' "$__name"
	done
	\builtin printf 'end\0\0\0'
} >&3
