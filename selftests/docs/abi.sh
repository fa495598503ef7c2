#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# abi.sh PROFILE...: docs/ABI and the live sysfs trees of these machines have the same files,
# with the same permissions, bits of terms and numbers of events.
# shellcheck source=selftests/docs/manual.sh
. ./manual.sh

# list PROFILE.  The parameter has no effect where it is not needed.
list()
{
	selftests/machine/run -n -k "$KERNEL" -p "$1" -d docs -- ./abi_list.sh pinned_guest_pebs=1 \
		>"$scratch/$1.live" && grep -q /status "$scratch/$1.live"
}

# only_in FILE OTHER_FILE...
only_in()
{
	comm -23 <(sort -u "$1") <(sort -u "${@:2}")
}

# Also those that have no file.
parameters()
{
	PATH=$PATH:/sbin modinfo -F parm "$BUILD/module/$KERNEL/pmuext.ko" | cut -d : -f 1 | sort
}

(($#)) || die "usage: abi.sh PROFILE..."
documented=$scratch/documented
awk -f "$HERE/abi.awk" docs/ABI/* >"$documented"

for profile; do
	ktap_check "$profile: the module's files are listed" list "$profile"
	check_none "$profile: each is documented as it is" \
		"$(only_in "$scratch/$profile.live" "$documented")"
done
check_none "each of the $(wc -l <"$documented") documented files is on some machine" \
	"$(only_in "$documented" "$scratch"/*.live)"
ktap_equal "the module has just the documented parameters" \
	"$(sed -n 's,^/sys/module/pmuext/parameters/\([^ ]*\) .*,\1,p' "$documented" | sort)" \
	"$(parameters)"
ktap_finish
