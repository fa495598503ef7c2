#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The man page, the completion and the examples keep up with the command and the module.
# shellcheck source=selftests/packaging/common.sh
. ./common.sh
# shellcheck source=tools/completion.bash
. "$TOP/tools/completion.bash"

PMUEXT=$BUILD/tools/pmuext
MAN_PAGE=$(sed 's/\\-/-/g' "$TOP/tools/pmuext.1")

# help [COMMAND [VERB]]
help()
{
	"$PMUEXT" "$@" --help
}

# The commands or verbs in a help text: the words that begin a line of a table.
verbs()
{
	help "$@" | sed -nE 's/^  ([a-z]+(, [a-z]+)*)( [A-Z]+)?  .*/\1/p' | tr -d , | xargs -rn 1
}

options()
{
	help "$@" | sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' | sort
}

# offered LINE: the completions at its end.  Bash makes words of ":" and "=".
offered()
{
	local line=${1//:/ : }

	read -r -a COMP_WORDS <<<"${line//=/ = }"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_LINE=$1 COMP_POINT=${#1} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_pmuext
	((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

# The heading of a command's section is its usage line.
man_section()
{
	awk -v heading=".SS $(help "$@" | sed -n 's/^Usage: //p')" \
		'/^\.S[HS]/ { inside = $0 == heading } inside' <<<"$MAN_PAGE"
}

# Prints what the man page lacks.  It explains three options once for all.
undocumented()
{
	local section option text

	section=$(man_section "$@")
	[ -n "$section" ] || echo "a section with the usage line"
	for option in $(options "$@" | grep -vxe --help -e --version); do
		[ "$option" = --json ] && text=$section || text=$(tail -n +2 <<<"$section")
		grep -qwe "$option" <<<"$text" || echo "$option"
	done
}

check_command()
{
	local line="pmuext${*:+ $*}" names verb

	(($# == 0)) || ktap_equal "$line: is in the man page" "" "$(undocumented "$@")"
	ktap_equal "$line: its options are completed" "$(options "$@")" "$(offered "$line -")"
	names=$(verbs "$@")
	[ -n "$names" ] || return
	ktap_equal "$line: its commands are completed" "$(sort <<<"$names")" "$(offered "$line ")"
	for verb in $names; do
		check_command "$@" "$verb"
	done
}

# The first argument of each module_param(), or module_param_named().
parameters()
{
	cd "$TOP" && scripts/module-sources |
		xargs sed -nE 's/^module_param(_named)?\((\w+),.*/\2/p' | sort
}

ktap_equal "the command has the module's version" "pmuext $("$TOP/scripts/version")" \
	"$("$PMUEXT" --version)"

check_command
ktap_equal "the man page has no other commands" "$(grep -c '^\.SS' <<<"$MAN_PAGE")" \
	"$(for verb in $(verbs); do echo "$verb"; verbs "$verb"; done | wc -l)"

touch "$scratch/a file"
ktap_match "a PID is completed" "^$$\$" "$(offered "pmuext pinned check --json ")"
ktap_match "also as an option's value" "^$$\$" "$(offered "pmuext run --cr3=")"
ktap_equal "and a file" "$scratch/a file" "$(offered "pmuext flight decode --kernel $scratch/a")"
ktap_match "and a device" '^lo$' "$(offered "pmuext iommu l")"
ktap_match "and the user's command" '^sleep$' "$(offered "pmuext run --cr3 1 -- slee")"
ktap_equal "whose options are not taken for ours" "" "$(offered "pmuext smi ls --j")"

ktap_equal "the modprobe.d example has each module parameter" "$(parameters)" \
	"$(sed -nE 's/^#options pmuext (\w+)=.*/\1/p' "$TOP/packaging/examples/modprobe.conf" | sort)"
ktap_equal "so has the man page" "" \
	"$(parameters | grep -vxFf <(sed -n '/^\.SH MODULE/,/^\.SH/p' <<<"$MAN_PAGE" | grep -oE '\w+'))"
ktap_equal "the examples do nothing until a line is uncommented" "" \
	"$(grep -hEv '^(#|$)' "$TOP"/packaging/examples/*)"

ktap_finish
