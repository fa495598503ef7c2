# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Compares decoded traces with the model's branch log, outside the machine.
# Source it after machine/common.sh.
#
# The log and each decoder are brought to one form, with a line for each branch:
#
#	FROM TO [not_taken]
#
# Addresses are in hex.  FROM is 0 where the trace begins, and TO where it ends.
# A function that fails says why.

JUDGE=$TOP/selftests/pt_judge
# shellcheck disable=SC2034
USER_SPACE=0-800000000000

# log_branches LOG [NAME=VALUE]...: what a trace should hold.  A range is
# START-END, without END itself.
#
#	cpu=N			only this CPU
#	stack=RANGE		only the thread whose stack is there
#	visible=RANGE,...	only this code is traced
#	after=ADDRESS		nothing before the first branch to it
#	until=ADDRESS		that branch ends the trace
log_branches()
{
	awk -f "$JUDGE/log.awk" "${@:2}" "$1"
}

# ipt_branches TRACE ELF...: a raw trace, or a piece, as libipt decodes it.
ipt_branches()
{
	"$BUILD/pt_judge/ipt_branches" "$@"
}

# extract_aux PERF_DATA: raw traces, in the files that extract_aux.c lists.
extract_aux()
{
	"$BUILD/pt_judge/extract_aux" "$@"
}

# perf_script PERF_DATA OPTION...: with the programs that were in the machine.
perf_script()
{
	mkdir -p symfs
	ln -sfn "$BUILD" symfs/pmuext
	perf script --symfs symfs -i "$@"
}

# perf_decode PERF_DATA FIELDS: "CPU SECONDS FROM TO" for each taken branch.
# FIELDS is "cpu,time,", or as much of that as the trace has; "-" stands for the
# rest.  Fails on a decoder error or on lost data.
perf_decode()
(
	set -o pipefail
	perf_script "$1" --itrace=be --ns -F "$2"flags,ip,addr | awk '
		/instruction trace error/ { print >"/dev/stderr"; exit 1 }
		$(NF - 1) == "=>" {
			cpu = match($0, /\[[0-9]+\]/) ? substr($0, RSTART + 1, RLENGTH - 2) + 0 : "-"
			time = match($0, /[0-9]+\.[0-9]+:/) ? substr($0, RSTART, RLENGTH - 1) : "-"
			print cpu, time, $(NF - 2), /tr end/ ? 0 : $NF
		}'
)

# These are filters.  perf shows no branch that is not taken.
taken_only()
{
	awk '$3 != "not_taken"'
}

# The log does not show where a write to the MSR began or ended the trace.
without_edges()
{
	awk '$1 != "0" && $2 != "0"'
}

# same_branches EXPECTED DECODED: they are equal, and not empty.
same_branches()
{
	[ -s "$1" ] || { echo "$1 is empty"; return 1; }
	cmp -s "$1" "$2" && return
	wc -l "$1" "$2"
	diff -U 3 "$1" "$2" | head -n 20
	return 1
}

# ends_with EXPECTED DECODED: DECODED is the end of EXPECTED.
ends_with()
{
	tail -n "$(wc -l <"$2")" "$1" >"$1.end"
	same_branches "$1.end" "$2"
}

# holds_piece EXPECTED DECODED: DECODED is an unbroken stretch of EXPECTED.
holds_piece()
{
	[ -s "$2" ] || { echo "$2 is empty"; return 1; }
	perl -0777 -e '$whole = <>; $piece = <>; exit(index("\n$whole", "\n$piece") < 0)' \
		"$1" "$2" || { echo "$2 is no part of $1"; return 1; }
}
