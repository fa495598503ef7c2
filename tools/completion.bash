# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for pmuext(1).

# _pmuext_offer COMPGEN_OPTION...: adds what matches the word at the cursor.
_pmuext_offer()
{
	mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen "$@" -- "$cur")
}

_pmuext_files()
{
	compopt -o filenames 2>/dev/null
	_pmuext_offer -f
}

# _pmuext_entries DIRECTORY PATTERN
_pmuext_entries()
{
	_pmuext_offer -W "$(cd "$1" 2>/dev/null && compgen -G "$2")"
}

# Bash ends a word at each colon of a PCI address, and replaces only the last part.
_pmuext_devices()
{
	local typed=${COMP_LINE:0:COMP_POINT}
	local cur=${typed##*[[:space:]]}

	if [[ $cur = */* ]]; then
		_pmuext_files
	else
		_pmuext_entries /sys/class/net '*'
		_pmuext_entries /sys/class/block '*'
		_pmuext_entries /sys/bus/pci/devices '*'
	fi
	[[ $cur != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${cur%:*}:"}")
}

# _pmuext_command INDEX: the user's own command starts at that word.
_pmuext_command()
{
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		_pmuext_offer -c
	else
		_pmuext_files
	fi
}

_pmuext_verbs()
{
	case $1 in
	"" | help)	echo status run guests pinned smi iommu flight ;;
	pinned)		echo allow deny check list ;;
	flight)		echo on off status decode ;;
	esac
}

_pmuext_options()
{
	echo --help --version
	case $1 in
	"" | help | "pinned allow" | "pinned deny") ;;
	run)		echo --cr3 --quiet ;;
	guests)		echo --json --interval ;;
	"flight decode") echo --json --kernel --symbols ;;
	*)		echo --json ;;
	esac
}

_pmuext()
{
	local cur=${COMP_WORDS[COMP_CWORD]} command='' option='' operands=0 word i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [ -n "$option" ]; then
			[ "$word" = = ] || option=
			continue
		fi
		case $command:$word in
		run:-- | smi:-- | iommu:--)
			_pmuext_command $((i + 1))
			return ;;
		*:--cr3 | *:--interval | *:--kernel | *:--symbols)
			option=$word ;;
		*:-*) ;;
		run:* | smi:*)
			_pmuext_command $i
			return ;;
		:* | pinned:* | flight:*)
			command+=${command:+ }${word,,} ;;
		iommu:[:]) operands=0 ;;
		*)
			operands=1 ;;
		esac
	done
	[[ -z $option || $cur != = ]] || cur=

	case $option:$command:$operands:$cur in
	--cr3:*)			_pmuext_entries /proc '[0-9]*' ;;
	--interval:*)			;;
	--*)				_pmuext_files ;;
	:iommu:1::)			_pmuext_devices ;;
	:iommu:1:*)			_pmuext_offer -W -- ;;
	*:1:*)				;;
	*:0:-*)				_pmuext_offer -W "$(_pmuext_options "$command")" ;;
	:run:* | :smi:*)		_pmuext_command "$COMP_CWORD" ;;
	:iommu:*)			_pmuext_devices ;;
	":pinned list:"*)		;;
	":pinned "*)			_pmuext_entries /proc '[0-9]*' ;;
	":flight decode:"*)		_pmuext_files ;;
	*)				_pmuext_offer -W "$(_pmuext_verbs "$command")" ;;
	esac
}

complete -F _pmuext pmuext
