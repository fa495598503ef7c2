#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The hardware check agrees with its pages, and has a place for every selftest.
# shellcheck disable=SC2016
. ../lib/ktap.sh

PAGE=../../docs/assumptions.md

said=$(../machine/run -n -k "${KERNEL:?}" -d hardware -- sh -c \
	'for option in list help; do root/usr/sbin/pmuext-test-hardware --$option; done') ||
	{ ktap_fail "the program lists its tests"; ktap_finish; }
list=$(sed '/^Usage:/,$d' <<<"$said")
checks=$(grep -v / <<<"$list" | sort)

# column N: of each row of the page's tables.
column()
{
	awk -F ' *[|] *' -v n="$1" '/^[|]/ && !/^[|](---| Name )/ { print $(n + 1) }' $PAGE
}

quoted_names()
{
	grep -oE '`[a-z]+(-[a-z0-9]+)+`' | tr -d '`' | sort
}

# same DESCRIPTION EXPECTED ACTUAL
same()
{
	ktap_equal "$1" "" "$(diff <(echo "${2:-nothing was expected}") <(echo "$3"))"
}

same "each assumption has one name of its own" "$(column 1 | tr -d '`' | sort -u)" \
	"$(column 1 | quoted_names)"
ktap_equal "each names its check, or says why it has none" "" \
	"$(column 4 | grep -vnE '^(`[a-z0-9-]+`|None: .{10})')"
same "the page names each check, and no other" "$checks" \
	"$(column 4 | grep -v ^None: | quoted_names | uniq)"
same "each check has the name of an assumption" "$checks" \
	"$(column 1 | quoted_names | grep -xF "$checks")"

same "each selftest is run, or has a reason" \
	"$(cd .. && awk '/^[^#]/ { sub("TESTS", "", FILENAME); print FILENAME $1 }' ./*/TESTS |
		cut -c3- | sort -u)" "$(sed -n '\|/|s/: ..*//; \|/|p' <<<"$list" | sort)"
same "no rule excludes a test of PORTABLE" "$(awk '/^[a-z]/ { print $1 }' PORTABLE | sort)" \
	"$(grep / <<<"$list" | grep -v : | sort)"
ktap_equal "no check knows the emulator" "" \
	"$(grep -rliE 'machine_(call|get|set|present)|machine\.h|bochs' driver checks)"

options=$(sed '1,/^Options:/d' <<<"$said" | grep -oE -- '--[a-z-]+' | sort -u)
same "the man page has each option" "$options" \
	"$(sed 's/\\-/-/g' pmuext-test-hardware.8 | grep -oE -- '--[a-z-]+' | sort -u)"
same "and so has the manual" "$options" \
	"$(grep -oE -- '--[a-z][a-z-]+' ../../docs/hardware-check.md | sort -u)"
ktap_finish
