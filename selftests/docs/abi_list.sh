#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# abi_list.sh [PARAMETER=VALUE]...: inside the machine, loads the module and prints
# its files as abi.awk prints the documented ones.
set -eu
. ../lib/module.sh

PMUS=/sys/bus/event_source/devices

# A value is the bits of a term, or the number of an event.
describe()
{
	local path mode value

	while read -r path mode; do
		value=
		case $path in
		*/format/* | */events/*) read -r value <"$path" ;;
		esac
		echo "$path $mode${value:+ ${value#*=}}"
	done
}

# files DIRECTORY...
files()
{
	find "$@" -type f -exec stat -c '%n %a' {} +
}

# perf gives every PMU those that the software PMU has.
pmu_files()
{
	files "$PMUS/$1/" | grep -vFf /tmp/common | describe
}

(cd $PMUS/software && files .) | sed 's/^\.//; s/ .*/ /' >/tmp/common
ls $PMUS >/tmp/stock
module_load "$@"
pt=$(cat $PMUEXT_SYSFS/intel_pt/pmu 2>/dev/null || echo none)

files $PMUEXT_SYSFS /sys/module/pmuext/parameters
for pmu in "$PMUS"/*; do
	grep -qx "${pmu##*/}" /tmp/stock || pmu_files "${pmu##*/}"
done | sed -E "s,^$PMUS/$pt/,$PMUS/<pmu>/,; s,^($PMUS/[a-z_]+_)[0-9]+/,\1<N>/,"
