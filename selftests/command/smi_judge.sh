# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scripts that judge smi_scenes.sh from outside the machine.

# shellcheck source=selftests/command/judge.sh
. ./judge.sh

# truth_of SCENE: an array with each CPU's "count" and "ns".
truth_of()
{
	jq -cs '[range(2) as $cpu | .[$cpu] as $before | .[$cpu + 2] |
		 {count: (.count - $before.count), ns: (.ns - $before.ns)}]' "$out/$1.truth"
}
