# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Loading the module under test, which $PMUEXT_KO names, and reading its state.

PMUEXT_SYSFS=/sys/kernel/pmuext

# module_load [PARAMETER=VALUE]...
module_load()
{
	insmod "${PMUEXT_KO:?names the module under test}" "$@"
}

module_unload()
{
	rmmod pmuext
}

module_loaded()
{
	[ -d /sys/module/pmuext ]
}

# feature_status FEATURE: "active", "off: REASON" or "unsupported: REASON".
feature_status()
{
	cat "$PMUEXT_SYSFS/$1/status"
}
