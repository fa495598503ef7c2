# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Has the Linux guest record its work, given PERIOD IN_LOOP IN_CHASE as the script's
# arguments.  For each scene, /pmuext/out gets:
#
#   SCENE.data      the guest's perf.data
#   SCENE.records   how many PEBS records the model wrote meanwhile

OUT=/pmuext/out
# The symbols are resolved outside, which spares the guest most of perf's work.
RECORD=". selftests/lib/perf.sh; without_kallsyms perf record -q -o /tmp/data"
RECORD="$RECORD --no-buildid --no-bpf-event -e r81d0:upp -c $1"
RECORD="$RECORD in/linux_guest_work $2 $3"

# scene NAME COMMAND...: the command has the guest record.
scene()
{
	local name="$1" before

	shift
	before=$(machine get pebs.guest_records)
	"$@"
	echo $(($(machine get pebs.guest_records) - before)) >"$OUT/$name.records"
	guest run "cat /tmp/data && rm /tmp/data" >"$OUT/$name.data"
}

record()
{
	guest run "$RECORD"
}
