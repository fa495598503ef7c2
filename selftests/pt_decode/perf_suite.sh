#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf's own test_intel_pt.sh: pmuext, in each naming mode, passes every subtest
# that the built-in driver passes.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/pt_decode/outside.sh
. ./outside.sh

FILES=(tools/perf/{tests/shell/{test_intel_pt.sh,lib/waiting.sh},util/jitdump.h})

# The suite compiles two programs from its own text.  That is done here, and the
# machine's "cc" hands them over.
build_programs()
{
	local name

	mkdir programs
	for name in workload jitdump_workload; do
		sed -n "/cc -o \"\${$name}\"/,/^\t*_end_of_file_/p" "${FILES[0]}" | sed '1d;$d' |
			cc -o "programs/$name" -I tools/perf/util -xc - -pthread || return
	done
	# shellcheck disable=SC2016 # for the machine's shell
	printf '%s\n' '#!/bin/sh' 'cat >/dev/null' \
		'cp "/pmuext/in/programs/${2##*/}" "$2"' >cc
	chmod +x cc
}

# A subtest that passes prints OK last.
passed_subtests()
{
	awk '/^--- / { if (name && last == "OK") print name; name = $0 } { last = $0 }' "$1" |
		sed 's/^--- *//; s/ *---$//'
}

# Its status says only that something failed, which the built-in driver may too.
run_suite()
{
	ktap_check "$driver: the suite runs" in_machine "cp /pmuext/in/cc /usr/bin
		observed $driver env $PYTHON_ENV dash -c 'dash /pmuext/in/${FILES[0]}; true' \
			>/pmuext/out/$driver.log 2>&1" &&
		ktap_check "$driver: on that driver" made_by "$driver" "$driver"
	ktap_match "$driver: to its end" '^--- Done ---' "$(<"$driver.log")"
	passed_subtests "$driver.log" >"$driver.passed"
	ktap_diag "$driver passes $(wc -l <"$driver.passed") of" \
		"$(grep -c '^--- Test' "$driver.log") subtests"
}

passes()
{
	grep -qxF "$1" "$driver.passed" || { grep -F -A 20 -e "--- $1" "$driver.log"; false; }
}

source=$("$TOP/scripts/kernel-source" "${FILES[@]}") || exit
(cd "$source" && cp --parents "${FILES[@]}" "$scratch") || exit
ktap_check "the suite's programs compile" build_programs || ktap_finish

with_python
# It needs more of these than busybox has.
run_options+=(-i tools -i programs -i cc -w dash -w awk -w date -w find -w taskset -w uname)

driver=stock
run_suite
ktap_check "stock: most subtests pass" test "$(wc -l <stock.passed)" -ge 10

for driver in beside direct; do
	run_suite
	while read -r subtest; do
		ktap_check "$driver: $subtest" passes "$subtest"
	done <stock.passed
done
ktap_finish
