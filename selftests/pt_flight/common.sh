# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scripts that crash a machine, and judge its log outside.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

NONE_TRACING=64
# shellcheck disable=SC2034
SYSRQ_CALLS='write_sysrq_trigger __handle_sysrq(\.cold)? sysrq_handle_crash panic$'
# There the sanitizers run between panic() and the recorder, and only the steps have the callers.
# shellcheck disable=SC2034
[ "${KERNEL:-}" != debug ] || SYSRQ_CALLS='panic$'

kernel=$(../machine/kernel "${KERNEL:-6.12}")
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
profile=icelake
inputs=(-i "$(gcc -print-file-name=libipt.so.2)" -i "$(gcc -print-file-name=libpthread.so.0)")

build_faulty()
{
	cp -r faulty "$out"
	make -s -C "$kernel/build" M="$out/faulty" W=1 KCFLAGS=-Werror modules >&2 || exit
	inputs+=(-i "$out/faulty/faulty.ko")
}

# crash NAME SCENE...: leaves the logs in $out/NAME.
crash()
{
	mkdir "$out/$1"
	../machine/run -n -x -t 300 -p "$profile" -d pt_flight "${inputs[@]}" -o "$out/$1" -- \
		./scenes.sh "${@:2}" >"$out/$1/output" 2>&1
	ktap_equal "$1: the kernel goes down with no CPU tracing" $NONE_TRACING $? ||
		ktap_diag "$(cat "$out/$1/output"; tail -n 20 "$out/$1/console.log")"
	ktap_equal "$1: with no warning on the way" "" \
		"$(grep -E 'WARNING:|unchecked MSR|NMI received|^MODEL:' "$out/$1/console.log")"
}

# next_boot NAME SCENE...: with the log of crash NAME.  Its files go to $out/next.
next_boot()
{
	ktap_check "the next boot decodes the log" \
		../machine/run -n -t 900 -p "$profile" -d pt_flight "${inputs[@]}" \
		-i "$out/$1/console.log" -o "$out/next" -- ./scenes.sh reload "${@:2}" || ktap_finish
}

decode()
{
	"$BUILD/tools/pmuext" flight decode "$@"
}

# calls JSON [DUMP]: those that led to the fault, on one line.
calls()
{
	jq -r ".dumps[${2:-0}].calls | join(\" \")" "$1"
}

# matches_model JSON BRANCH_LOG [DUMP [TRACE]]: see branches.awk.
matches_model()
{
	local trace=".dumps[${3:-0}].traces[${4:-0}]"

	jq -r "$trace.steps[] | [.kind, .address] | join(\" \")" "$1" |
		awk -v cpu="$(jq "$trace.cpu" "$1")" -f branches.awk - "$2"
}

# move_symbols BYTES: kallsyms, as with another KASLR offset.
move_symbols()
{
	perl -pe 's/^ffffffff(\w{8})/sprintf("ffffffff%08x", hex($1) + '"$1"')/e'
}
