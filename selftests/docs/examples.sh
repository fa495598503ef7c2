#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# examples.sh [SCENE]...: runs the manual's commands on the emulated machine, and never
# here.  Each must succeed, and one in a console block must print what the block shows.
# The end of the real output is given as comments, ready to be pasted.
# shellcheck source=selftests/docs/manual.sh
. ./manual.sh

# Another kernel's output may differ, as in the names of functions.
SHOWN_KERNEL=${SHOWN_KERNEL:-6.12}
TIME_LIMIT=${TIME_LIMIT:-1200}
MAX_LINES=50
TESTS=$BUILD/selftests

# shown_output PAGE LINE: for the command there.
shown_output()
{
	awk -F '\t' -v page="$1" -v line="$2" '
		$1 == "command" { here = $2 == page && $3 == line }
		$1 == "output" && here' "$scratch/parts" | cut -f 5-
}

# commands_of SCENE: "PAGE LINE COMMAND", in the order of its pages.
commands_of()
{
	local page line anchor command

	for page in $(rows SCENES | grep "^$1"$'\t' | cut -f 3- | sed 's/#[^[:space:]]*//g' |
		      xargs -n 1 | uniq); do
		while IFS=$'\t' read -r _ line anchor command; do
			if [ "$(scene_for "$page" "$anchor")" = "$1" ] &&
			   ! excuse_for "$page" "$command" >/dev/null; then
				printf '%s\t%s\t%s\n' "$page" "$line" "$command"
			fi
		done < <(parts command "$page")
	done
}

bring()
{
	local file

	for file; do
		options+=(-i "$file")
	done
}

# At the reset vector, "sti" and a jump to itself.  The emulator makes no VM exit for an
# interrupt while a guest has never turned them on.
make_firmware()
{
	{ head -c 65520 /dev/zero; printf '\373\353\376'; head -c 13 /dev/zero; } >"$1"
}

# The model ends the job with 64 when the kernel has gone down.
make_panic_log()
{
	selftests/machine/run -n -x -k "$KERNEL" -d pt_flight -o "$1" -- \
		./scenes.sh record restart sysrq
	(($? == 64))
}

# prepare SCENE DIRECTORY: adds what scenes.sh needs to $options.
prepare()
{
	if grep -q '\<qemu-system' "$2/commands"; then
		make_firmware "$2/firmware"
		bring "$2/firmware"
		options+=(-w qemu-system-x86_64)
	fi
	! grep -qw jq "$2/commands" || options+=(-w jq)

	case $1 in
	guests)
		bring "$TESTS/command/guest_vm" ;;
	smi)
		bring "$TESTS/command/smi_raise.sh" ;;
	iommu)
		bring "$TESTS"/command/iommu_{devices,dma}.sh ;;
	flight)
		ktap_check "flight: an earlier boot panics" make_panic_log "$2/panic"
		bring "$2/panic/console.log" "$(gcc -print-file-name=libipt.so.2)" \
			"$(gcc -print-file-name=libpthread.so.0)" ;;
	esac
}

# judge RESULT PAGE LINE COMMAND: scenes.sh has left RESULT.status and RESULT.output.
judge()
{
	local where=$2:$3 shown

	ktap_diag "\$ $4"
	[ ! -s "$1.output" ] || ktap_diag "$(tail -n $MAX_LINES "$1.output")"
	ktap_equal "$where: the command succeeds" 0 "$(cat "$1.status" 2>&1)" || return

	shown=$(shown_output "$2" "$3")
	[[ $shown && $KERNEL = "$SHOWN_KERNEL" ]] || return 0
	if awk -f "$HERE/resembles.awk" <(echo "$shown") "$1.output"; then
		ktap_pass "$where: and prints what is shown"
	else
		ktap_fail "$where: and prints what is shown" "the manual shows:" "$shown"
	fi
}

play()
{
	local directory=$scratch/$1 options=() number=0 profile page line command

	profile=$(rows SCENES | awk -v scene="$1" '$1 == scene { print $2 }' | grep .) ||
		die "SCENES has no scene '$1'"
	mkdir "$directory"
	commands_of "$1" >"$directory/list"
	cut -f 3- "$directory/list" >"$directory/commands"
	prepare "$1" "$directory"

	ktap_check "$1: the scene plays to its end, with no warning" \
		selftests/machine/run -n -k "$KERNEL" -p "$profile" -t "$TIME_LIMIT" -d docs \
		-i "$directory/commands" "${options[@]}" -o "$directory" -- ./scenes.sh "$1"
	while IFS=$'\t' read -r page line command; do
		judge "$directory/$((++number))" "$page" "$line" "$command"
	done <"$directory/list"
}

scenes=("$@")
(($#)) || mapfile -t scenes < <(rows SCENES | cut -f 1)
for scene in "${scenes[@]}"; do
	play "$scene"
done
ktap_finish
