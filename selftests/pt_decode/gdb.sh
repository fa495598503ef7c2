#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# gdb.sh stock|beside|direct: "record btrace pt" steps back along the path that
# the program took.
driver=$1
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/pt_decode/outside.sh
. ./outside.sh

STEPS=60

cat >commands <<-EOF
	break *wander
	run migrate stop
	delete
	record btrace pt
	break *stop_here
	continue
	delete
	info record
	set \$count = 0
	while \$count < $STEPS
		printf "at %lx\\n", \$pc
		reverse-stepi
		set \$count++
	end
	break *rare
	reverse-continue
	printf "back in %lx\\n", \$pc
	kill
EOF

# Of two instructions in a row, the first is a branch if the log says so.
steps_match_log()
{
	log_branches branches.1 visible="$USER_SPACE" until="$stop" | without_edges >expected
	sed -n 's/^at //p' session | tac |
		awk 'NR == FNR { branches[$1 ""]; next }
		     previous in branches { print previous, $1 }
		     { previous = $1 "" }' expected - >stepped
	cut -d ' ' -f 1,2 expected >pairs
	ends_with pairs stepped
}

stop=$(address_of stop_here)
with_python
run_options+=(-w gdb -i commands)
ktap_check "gdb runs" in_machine "machine set log.file 1
	observed 1 env $PYTHON_ENV gdb -batch -nx -x /pmuext/in/commands ./workload \
		>/pmuext/out/session 2>&1" || { ktap_diag "$(<session)"; ktap_finish; }

ktap_check "the $driver driver made the trace" made_by "$driver" 1
ktap_match "gdb records with Intel PT" '^Recording format: Intel Processor Trace' "$(<session)"
ktap_match "and has no gaps" '^Recorded [0-9]{4,} instructions .*\(0 gaps\)' "$(<session)"
ktap_equal "it takes $STEPS steps back" $STEPS "$(grep -c '^at ' session)"
ktap_check "over the branches that were executed" steps_match_log
ktap_match "and runs back to a breakpoint" "^back in $(address_of rare)\$" "$(<session)"
ktap_finish
