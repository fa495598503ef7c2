#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With pebs.fragile, the model objects to whatever gets in a PEBS write's way.
# This borrows Ice Lake, since stock KVM gives Skylake's guests no PEBS.
# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh

out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

# Prints the status of the run, and the model's objection.
scene()
{
	../machine/run -n -x -p icelake -d stock_pmu -o "$out" -- ./fragile_scene "$1" >&2
	echo "$? $(grep '^MODEL:' "$out/console.log")"
}

# trips SCENE DESCRIPTION OBJECTION
trips()
{
	ktap_match "$2 ends the run" "^125 MODEL: CPU 0: .*$3\$" "$(scene "$1")"
}

at='at guest-physical'
ktap_equal "a touched buffer takes its records" "0 " "$(scene touched)"
trips unmapped "a buffer not yet in EPT" \
	"writes a record .*: EPT violation \(not present\) $at 0x[0-9a-f]+000"
trips straddling "a record that ends outside memory" \
	"EPT violation \(not present\) $at 0x3fe01000"
trips logged "dirty logging" "EPT dirty bit clear $at 0x3fe00000"
trips unaccessed "a guest's page not yet accessed" \
	"guest's accessed bit clear $at 0x[0-9a-f]+ff8, in a page table"
trips clean "a guest's page not yet dirty" \
	"guest's dirty bit clear $at 0x[0-9a-f]+ff8, in a page table"
trips borrowed "a host record in another CPU's area" "goes through CPU 1's DS area"
ktap_finish
