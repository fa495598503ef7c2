# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Reading the manual, outside the machine.  Sourcing this moves to the top of the tree.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

HERE=$PWD
KERNEL=${KERNEL:-6.12}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$TOP" || exit

PAGES=(README.md docs/*.md)
awk -f "$HERE/markdown.awk" "${PAGES[@]}" >"$scratch/parts" || exit

# parts KIND [PAGE]: "PAGE LINE ANCHOR TEXT", as markdown.awk describes.
parts()
{
	awk -F '\t' -v kind="$1" -v page="${2:-}" '$1 == kind && (page == "" || $2 == page)' \
		"$scratch/parts" | cut -f 2-
}

# rows TABLE: without comments, and with one tab between columns.
rows()
{
	grep -Ev '^(#|$)' "$HERE/$1" | tr -s '\t'
}

# excuse_for PAGE COMMAND: the row of EXCUSES that spares it, less the reason.
excuse_for()
{
	local page pattern reason

	while IFS=$'\t' read -r page pattern reason; do
		# shellcheck disable=SC2053 # both are patterns
		if [[ $1 == $page && $2 == $pattern && $reason ]]; then
			printf '%s\t%s\n' "$page" "$pattern"
			return
		fi
	done < <(rows EXCUSES)
	return 1
}

# scene_for PAGE ANCHOR
scene_for()
{
	rows SCENES | awk -v page="$1" -v section="$1#$2" '
		{ for (i = 3; i <= NF; i++) scenes[$i] = $1 }
		END { print (section in scenes) ? scenes[section] : scenes[page] }' | grep .
}

# check_none DESCRIPTION PROBLEMS
check_none()
{
	if [ -z "$2" ]; then
		ktap_pass "$1"
	else
		ktap_fail "$1" "$2"
	fi
}
