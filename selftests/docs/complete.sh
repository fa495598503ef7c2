#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Nothing in the manual is overlooked: a page by the README, or an example by the tests.
# shellcheck source=selftests/docs/manual.sh
. ./manual.sh

unlisted_pages()
{
	printf '%s\n' docs/* | grep -vxFf <(parts link README.md | cut -f 4)
}

# Leaves the excuses that it used in $scratch/excused.
stray_commands()
{
	local page line anchor command

	while IFS=$'\t' read -r page line anchor command; do
		excuse_for "$page" "$command" >>"$scratch/excused" ||
			scene_for "$page" "$anchor" >/dev/null ||
			echo "$page:$line: $command"
	done < <(parts command)
}

idle_excuses()
{
	rows EXCUSES | cut -f 1,2 | grep -vxFf "$scratch/excused"
}

idle_places()
{
	rows SCENES | cut -f 3- | xargs -n 1 |
		grep -vxFf <(parts command | awk -F '\t' '{ print $1; print $1 "#" $3 }')
}

# compile PAGE: its C blocks, as one file of the module.
compile()
{
	local directory=$scratch/${1##*/} kernel

	mkdir "$directory"
	parts c "$1" | cut -f 4- >"$directory/example.c"
	printf '%s\n' 'obj-m := example.o' "ccflags-y := -I$TOP/include" >"$directory/Kbuild"
	kernel=$(selftests/machine/kernel "$KERNEL") &&
		make -s -C "$kernel/build" M="$directory" W=1 KCFLAGS=-Werror example.o
}

check_none "the README links to every page" "$(unlisted_pages)"
check_none "each command has a place in SCENES, or a reason in EXCUSES" "$(stray_commands)"
check_none "each row of EXCUSES spares some command" "$(idle_excuses)"
check_none "each place in SCENES has some command" "$(idle_places)"
for page in $(parts c | cut -f 1 | uniq); do
	ktap_check "the C in $page compiles" compile "$page"
done
ktap_finish
