# Runs one of the user's zsh functions, then takes over the folder and the variables that it left.
__lathe_zsh() {
	local entry
	{
		while IFS= read -r -d '' entry; do
			case $entry in
			__lathe_status=*) return "${entry#*=}" ;;
			PWD=*) cd -- "${entry#*=}" || return ;;
			_=* | SHLVL=* | OLDPWD=*) ;;
			*) export -- "$entry" 2>/dev/null ;;
			esac
		done < <(
			"$__lathe_program" -fc 'source "$1"; shift; "$@" 9>&-; __status=$?
				for __name in ${(k)parameters[(R)*export*]}; do builtin printf "%s=%s\0" $__name "${(P)__name}"; done >&9
				builtin printf "__lathe_status=%d\0" $__status >&9' \
				zsh <(printf %s "$__lathe_functions") "$@" 9>&1 >&8 <&7 7<&- 8>&-
		)
	} 7<&0 8>&1
	return 1
}
