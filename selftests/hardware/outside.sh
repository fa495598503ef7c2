#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# outside.sh make, or outside.sh SCENE: what cannot be started from inside the machine.
# The scenes are those of breaks.sh in which the kernel complains.
run=(../machine/run -n -k "${KERNEL:?}" -d hardware)

[ "${1:?}" = make ] || exec "${run[@]}" -x -- ./breaks.sh "$1"

. ../lib/ktap.sh

# The machine is laid out as a checkout that has been built, and has no compiler.
tree=$(mktemp -d)
trap 'rm -r "$tree"' EXIT
(cd ../.. && cp --parents Makefile selftests/hardware/{Makefile,PORTABLE} "$tree")
said=$("${run[@]}" -w make -i "$tree" -- sh -c "cp -r /pmuext/in/*/* /pmuext && cd /pmuext &&
	PATH=/usr/bin:/bin make -s -o all test-hardware MAKE='make -o all' \
		O=root/usr/libexec/pmuext ARGS='pt-psb command/run_signals' &&
	cat selftests/hardware/root/usr/libexec/pmuext/pmuext-report.txt" 2>&1)
ktap_equal "make test-hardware succeeds" 0 $? || ktap_diag "$said"
ktap_match "it uses the checkout's module" '^ok 2 pt-psb$' "$said"
ktap_match "and its command" '^ok 3 command/run_signals$' "$said"
ktap_finish
