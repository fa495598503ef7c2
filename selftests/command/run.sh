#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# run.sh PMU: what a command sees under pmuext run, where ours has that name,
# and what is left of it afterwards.
# shellcheck shell=dash disable=SC2016
. ./common.sh

pmuext=$(command -v pmuext)
work=$(mktemp -d)
chmod 755 "$work"
export TMPDIR="$work/a tmp"
mkdir -m 1777 "$TMPDIR"

# Scripts for the command: "TYPE-FOR-PERF TYPE-FOR-OTHERS", and where it is.
show_types="read -r perf <\"\${SYSFS_PATH:-/sys}/$PMUS/intel_pt/type\"
	read -r others </sys/$PMUS/intel_pt/type; echo \$perf \$others"
show_place='echo ${SYSFS_PATH-unset} $(readlink /proc/self/ns/mnt)'

# outcome COMMAND...: "STATUS OUTPUT", with its errors.
outcome()
{
	local output

	output=$("$@" 2>&1)
	printf '%s %s\n' $? "$output"
}

# check_inactive CASE REASON
check_inactive()
{
	ktap_equal "$1: the command is not run" \
		"1 pmuext: intel_pt is not active: $2
Try 'pmuext status'." "$(outcome "$pmuext" run -- echo ran)"
}

# check_privileged_copy DESCRIPTION MODE
check_privileged_copy()
{
	cp "$pmuext" "$work/pmuext"
	chmod "$2" "$work/pmuext"
	ktap_match "$1" '^1 pmuext: refusing to run setuid' \
		"$(outcome as_nobody "$work/pmuext" run -- echo ran)"
}

# check_transparent WHO [as_nobody]
check_transparent()
{
	local who="$1"

	shift
	set -- "$@" "$pmuext" run --quiet
	ktap_equal "$who: input, arguments and exit status pass" '42 in|--help|a b|' \
		"$(echo in | outcome "$@" sh -c \
			'read -r line; printf "%s|" "$line" "$@"; exit 42' sh --help 'a b')"
	ktap_equal "$who: a command that is missing" \
		"127 pmuext: cannot run 'no\\x1bsuch': No such file or directory" \
		"$(outcome "$@" "$(printf 'no\033such')")"
	ktap_equal "$who: a command that cannot run" \
		"126 pmuext: cannot run '/etc/passwd': Permission denied" \
		"$(outcome "$@" /etc/passwd)"
}

# check_pmus WHO [as_nobody]: ours under the one name, and the others as they are.
check_pmus()
{
	local who="$1" expected

	shift
	expected=$(cd /sys/$PMUS && grep . ./*/type |
		sed '/^..intel_pt\//d; s/^..pmuext_pt\//.\/intel_pt\//' | sort)
	ktap_equal "$who: each PMU is listed once" "$expected" \
		"$("$@" "$pmuext" run --quiet sh -c \
			"cd \"\${SYSFS_PATH:-/sys}/$PMUS\" && grep . ./*/type" | sort)"
}

check_namespace()
{
	local list='cat /proc/self/mountinfo' inside

	ktap_equal "root: every program sees ours, with no remark" \
		"0 $our_type $our_type" "$(outcome "$pmuext" run -- sh -c "$show_types")"
	check_pmus root

	# Mounts are shared under systemd, and so would leak by default.
	ktap_check "root: the caller's mounts do not change" unshare -m sh -c '
		mount --make-rshared / && before=$($1) && "$0" run true &&
		[ "$before" = "$($1)" ]' "$pmuext" "$list"

	inside=$("$pmuext" run sh -c "$show_place; \"\$0\" run sh -c \"\$1\"" \
		"$pmuext" "$show_place")
	ktap_equal "root: a nested run adds no namespace" "2 unset" \
		"$(echo "$inside" | uniq -c | awk '{ print $1, $2 }')"
	ktap_equal "root: a run nested in it needs no privilege" \
		"0 $our_type $our_type" \
		"$(outcome "$pmuext" run su -m -s /bin/sh nobody \
			-c '"$0" run sh -c "$1"' "$pmuext" "$show_types")"
}

check_tree()
{
	local list='cd "${SYSFS_PATH:-/sys}" && stat -L -c "%n %d %i" \
		$(ls -d ./* bus/* bus/event_source/* |
		  grep -vx "./bus\|bus/event_source\|bus/event_source/devices")'

	ktap_equal "user: only perf sees ours, and it says so" \
		"0 pmuext: without root, only perf will see pmuext's intel_pt; gdb and others get the built-in one
$our_type $stock_type" "$(outcome as_nobody "$pmuext" run -- sh -c "$show_types")"
	check_pmus user as_nobody
	ktap_equal "user: the rest of sysfs is the real one" "$(sh -c "$list")" \
		"$(as_nobody "$pmuext" run --quiet sh -c "$list")"
	ktap_match "user: the tree is private, and its path absolute" \
		"^700 nobody $TMPDIR/pmuext-......\$" \
		"$(cd "$work" && TMPDIR='a tmp' as_nobody "$pmuext" run --quiet \
			sh -c 'stat -c "%a %U %n" "$SYSFS_PATH"')"
	ktap_equal "user: runs nest, and the outer tree survives" \
		"0 $our_type $stock_type
$our_type $stock_type" "$(outcome as_nobody "$pmuext" run --quiet \
			sh -c "\"\$0\" run --quiet sh -c \"\$1\"; $show_types" \
			"$pmuext" "$show_types")"
}

check_cleanup()
{
	local small="$work/small"

	mkdir -m 777 "$work/kept"
	touch "$work/kept/file"
	as_nobody "$pmuext" run --quiet \
		sh -c 'ln -s "$0" "$SYSFS_PATH/link"' "$work/kept"
	ktap_check "user: cleaning up follows no link" test -e "$work/kept/file"

	ktap_equal "user: a TMPDIR that cannot be used" \
		"1 pmuext: cannot make a temporary directory in '/etc': Permission denied" \
		"$(TMPDIR=/etc outcome as_nobody "$pmuext" run --quiet echo ran)"
	mkdir "$small"
	mount -t tmpfs -o nr_inodes=8 none "$small"
	ktap_match "user: a TMPDIR that fills up" \
		"^1 pmuext: cannot mirror /sys in .*No space left" \
		"$(TMPDIR=$small outcome as_nobody "$pmuext" run --quiet echo ran)"
	ktap_equal "user: no tree is left" "" "$(find "$TMPDIR" "$small" -mindepth 1)"
	umount "$small"
}

check_nothing_to_do()
{
	local place

	place=$(sh -c "$show_place")
	ktap_equal "root: nothing changes" "0 $place" \
		"$(outcome "$pmuext" run sh -c "$show_place")"
	ktap_equal "user: nothing changes, and nothing is said" "0 $place" \
		"$(outcome as_nobody "$pmuext" run sh -c "$show_place")"
}

ktap_match "a command is required" "^2 pmuext: a command is missing after '--'" \
	"$(outcome "$pmuext" run --)"
check_inactive "no module" "the module is not loaded"
module_load_only none
check_inactive "intel_pt=0" "disabled by intel_pt=0"
module_unload

load_intel_pt
ktap_equal "ours is $1" "$1" "$our_pmu" || ktap_finish
stock_type=$(cat /sys/$PMUS/intel_pt/type)

check_privileged_copy "setuid is refused" 4755
check_privileged_copy "setgid is refused" 2755
check_transparent root
check_transparent user as_nobody
ktap_equal "a foreign SYSFS_PATH does not lead perf elsewhere" \
	"0 pmuext: ignoring SYSFS_PATH, where intel_pt is not pmuext's
$our_type $our_type" "$(SYSFS_PATH=$work outcome "$pmuext" run sh -c "$show_types")"

if [ "$our_pmu" = intel_pt ]; then
	check_nothing_to_do
else
	check_namespace
	check_tree
	check_cleanup
fi

module_unload
rm -r "$work"
ktap_finish
