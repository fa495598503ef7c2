# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Shared by the tests of the command.

. ../lib/ktap.sh
. ../lib/module.sh

PMUS=bus/event_source/devices

# as_nobody COMMAND...
as_nobody()
{
	# shellcheck disable=SC2016
	su -m -s /bin/sh nobody -c 'exec "$@"' -- sh "$@"
}

# Sets our_pmu and our_type.
load_intel_pt()
{
	module_load_only intel_pt
	ktap_equal "intel_pt is active" active "$(feature_status intel_pt)" ||
		ktap_finish
	our_pmu=$(cat "$PMUEXT_SYSFS/intel_pt/pmu")
	# shellcheck disable=SC2034
	our_type=$(cat "/sys/$PMUS/$our_pmu/type")
}
