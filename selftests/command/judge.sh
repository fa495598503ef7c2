# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Judging scenes from outside the machine, where jq is quick.

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# play COMMAND PROFILE SCENES
play()
{
	../machine/run -n -k "${KERNEL:?}" -p "$2" -d command -o "$out" \
		-- "./$1_scenes.sh" /pmuext/out "$3"
}

# check_text SCENE REGEX...
check_text()
{
	local regex

	for regex in "${@:2}"; do
		ktap_match "$1: says /$regex/" "$regex" "$(<"$out/$1.out")"
	done
}

# check_end SCENE DESCRIPTION STATUS ERRORS
check_end()
{
	ktap_equal "$1: $2" "$3 $4" "$(<"$out/$1.status") $(<"$out/$1.err")"
}

# check_mistake MESSAGE ARGUMENT...
check_mistake()
{
	local said status

	said=$("${PMUEXT_BUILD:-../../build}/tools/pmuext" "${@:2}" 2>&1)
	status=$?
	ktap_equal "refuses$(printf ' %q' "${@:2}")" "2 pmuext: $1" "$status ${said%%$'\n'*}"
}
