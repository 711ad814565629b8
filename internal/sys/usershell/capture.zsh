# Prints what the user's start-up files defined, as "kind NUL name NUL value NUL" on descriptor 3.
# Options are given by the names that bash has for them.
\builtin unset HISTFILE
{
	\builtin printf 'option\0globstar\0\0'
	[[ -o globdots ]] && \builtin printf 'option\0dotglob\0\0'
	[[ -o nullglob ]] && \builtin printf 'option\0nullglob\0\0'
	[[ -o caseglob ]] || \builtin printf 'option\0nocaseglob\0\0'
	[[ -o pipefail ]] && \builtin printf 'option\0pipefail\0\0'
	[[ -o clobber ]] || \builtin printf 'option\0noclobber\0\0'
	\builtin emulate zsh
	for __name in ${(k)aliases}; do
		\builtin printf 'alias\0%s\0%s\0' "$__name" "${aliases[$__name]}"
	done
	for __name in ${(k)functions}; do
		[[ ${functions[$__name]} == *'builtin autoload -X'* ]] && continue
		\builtin printf 'function\0%s\0' "$__name"
		\builtin functions -- "$__name"
		\builtin printf '\0'
	done
	for __name in ${(k)parameters[(R)*export*]}; do
		\builtin printf 'variable\0%s\0%s\0' "$__name" "${(P)__name}"
	done
	for __name in ${(k)parameters[(R)(scalar|integer|float|array|association)(|-readonly|-unique)]}; do
		\builtin printf 'declaration\0%s\0' "$__name"
		\builtin typeset -p -- "$__name"
		\builtin printf '\0'
	done
	\builtin printf 'end\0\0\0'
} >&3
