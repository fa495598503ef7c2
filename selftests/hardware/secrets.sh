#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The report holds nothing that names the machine or its users, even if a test prints it.
# shellcheck shell=dash
. ./common.sh

mac=52:54:00:ab:cd:ef uuid=0f8fad5b-d9cb-469f-a165-70867728950e
address=$(head -n 1000 /proc/kallsyms | sed -n 's/^\(ffff[0-9a-f]*\) .*/\1/p' | tail -n1)
ktap_match "there is a kernel address to plant" '^ffff' "$address"

# plant FILE TEXT
plant()
{
	echo "$2" >"/run/${1##*/}"
	mount --bind "/run/${1##*/}" "$1"
}

hostname plantedhost.planted.example
plant /proc/cmdline "root=UUID=$uuid token=plantedtoken"
plant /sys/class/dmi/id/product_serial plantedserial
plant /sys/class/dmi/id/bios_version "1.0 for PlantedHost"
printf 'ID=debian\nPRETTY_NAME="plantedsite"\n' >/etc/os-release
echo "plantedlog at $address" >/dev/kmsg
mkdir -p /home/planteduser
cp "$PMUEXT_KO" /home/planteduser

replace_selftest core/escape "echo '# planteduser runs plantedprocess'
	echo plantedoutput; echo plantederror >&2; echo 'ok 1 plantedpass'
	echo 'not ok 2 leaks: $(hostname) plantedhost $mac $uuid 0x$address $address'
	echo 'not ok 3 leaks: 192.0.2.77 2001:db8::77 /home/planteduser/x /sys/kernel/pmuext'"
USER=planteduser SUDO_USER=planteduser run_check --module /home/planteduser/pmuext.ko core/escape

check_failures "the test that leaks has run" core/escape
ktap_equal "no secret is in the report" "" "$(grep -iE \
	"planted|$mac|$uuid|${address#ffff}|192\.0\.2|2001:db8|root=|Linux version" "$REPORT")"
ktap_match "its failures are, with marks" \
	'leaks: <host> <host> <address> <uuid> <number> <number>$' "$(cat "$REPORT")"
ktap_match "and with the paths that are the same everywhere" \
	'leaks: <address> <address> <path> /sys/kernel/pmuext$' "$(cat "$REPORT")"
for fact in "kernel/osrelease: $(uname -r)" "bios_version: 1.0 for <host>" "distribution: debian" \
	"model: 106" "intel_pt: active"; do
	ktap_check "the report has ${fact%%:*}" grep -qxF "# $fact" "$REPORT"
done
ktap_finish
