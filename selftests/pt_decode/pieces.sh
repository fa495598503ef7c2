#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With psb_on_start, the trace of each enable decodes without the others.
driver=beside
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/pt_decode/outside.sh
. ./outside.sh

ROUNDS=1000
PSB_ON_START=2
PIECES=$BUILD/selftests/pt_decode/pieces

# A piece that is joined at a later PSB lacks its beginning, which is not a round's.
decode_each()
{
	local piece

	alone=0
	: >decoded
	for piece in piece.*; do
		[ "$(od -An -N2 -tx1 "$piece")" = " 02 82" ] &&
			ipt_branches "$piece" "$PIECES" >>decoded && alone=$((alone + 1))
	done
}

# record_pieces PMU CONFIG1
record_pieces()
{
	rm -f piece.* branches.1
	in_machine "machine set log.traced_only 1; machine set log.file 1
		./pieces $1 $2 $ROUNDS; machine set log.file 0"
}

ktap_check "the built-in driver records $ROUNDS rounds" record_pieces intel_pt 0
decode_each
stock=$alone
ktap_check "only $stock of its pieces decode alone" test $stock -lt $((ROUNDS / 10))

ktap_check "so does pmuext, with psb_on_start" record_pieces pmuext_pt $PSB_ON_START
decode_each
ktap_equal "$alone of its pieces decode alone, to the built-in driver's $stock" $ROUNDS $alone

log_branches branches.1 visible="$USER_SPACE" cpu=0 >expected
ktap_check "together they are the branches that ran" same_branches expected decoded
ktap_finish
