# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scripts that judge smi_scenes.sh from outside the machine.

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# play PROFILE SCENES
play()
{
	../machine/run -n -k "${KERNEL:?}" -p "$1" -d command -o "$out" \
		-- ./smi_scenes.sh /pmuext/out "$2"
}

# truth_of SCENE: an array with each CPU's "count" and "ns".
truth_of()
{
	jq -cs '[range(2) as $cpu | .[$cpu] as $before | .[$cpu + 2] |
		 {count: (.count - $before.count), ns: (.ns - $before.ns)}]' "$out/$1.truth"
}
