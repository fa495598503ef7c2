#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Building for a kernel that the module cannot run on ends with one line, before any compiler.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
headers=$(../machine/kernel "${KERNEL:?}")/build
cp ../../Kbuild "$scratch"

# check NEED VARIABLE=VALUE...: these stand in for another kernel's.
check()
{
	local said

	said=$(make -s -C "$headers" M="$scratch" "${@:2}" modules 2>&1 | grep -Ev '^make(\[.*\])?: ')
	ktap_match "it asks for $1" "pmuext cannot be built for .*: it needs $1[.]" "$said"
	ktap_equal "and says no more" 1 "$(wc -l <<<"$said")"
}

check "Linux 6.1 or later" VERSION=5 PATCHLEVEL=10
check CONFIG_PERF_EVENTS CONFIG_PERF_EVENTS=
ktap_finish
