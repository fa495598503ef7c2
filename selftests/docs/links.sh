#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each link of the manual within the tree leads to a file, and to a heading if it names one.
# shellcheck source=selftests/docs/manual.sh
. ./manual.sh

broken_links()
{
	local line target file

	while IFS=$'\t' read -r _ line _ target; do
		[[ $target != *://* ]] || continue
		file=$1
		[[ $target == '#'* ]] ||
			file=$(realpath -m --relative-to=. "$(dirname "$1")/${target%%#*}")

		if [[ ! -e $file || $file == ../* ]]; then
			echo "$1:$line: the tree has no $file"
		elif [[ $target == *'#'* ]] &&
		     ! parts heading "$file" | cut -f 3 | grep -qxF -- "${target#*#}"; then
			echo "$1:$line: $file has no heading #${target#*#}"
		fi
	done < <(parts link "$1")
}

missing_from_abi()
{
	local file page

	grep -oE 'docs/[a-z-]+\.md' docs/ABI/* | while IFS=: read -r file page; do
		[ -e "$page" ] || echo "$file: the tree has no $page"
	done
}

ktap_match "links are found at all" '^docs/' "$(parts link README.md | cut -f 4)"
for page in "${PAGES[@]}"; do
	check_none "the links of $page lead somewhere" "$(broken_links "$page")"
done
check_none "the pages that docs/ABI names exist" "$(missing_from_abi)"
ktap_finish
