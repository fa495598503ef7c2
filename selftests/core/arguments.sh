#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The command line: help, version and mistakes.
# shellcheck shell=dash
. ../lib/footprint.sh

# "STATUS FIRST-LINE-OF-STDOUT|FIRST-LINE-OF-STDERR"
outcome()
{
	local out status errors=/tmp/arguments.$$

	out=$(pmuext "$@" 2>$errors)
	status=$?
	printf '%s %s|%s\n' $status "${out%%
*}" "$(head -n1 $errors)"
	rm $errors
}

# check_mistake MESSAGE ARGUMENT...
check_mistake()
{
	local message="$1"

	shift
	ktap_equal "$message" "2 |pmuext: $message" "$(outcome "$@")"
}

version='^0 pmuext [0-9]+\.[0-9]+\.[0-9]+\|$'
overview='Usage: pmuext COMMAND \[OPTION\]\.\.\.'

for word in --help -h help; do
	ktap_match "pmuext $word" "^0 $overview\|\$" "$(outcome $word)"
done
ktap_match "pmuext --version" "$version" "$(outcome --version)"
ktap_match "no command is a mistake" "^2 \|$overview\$" "$(outcome)"

commands=$(pmuext --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
ktap_match "the help lists the commands" '^status$' "$commands"
for name in $commands; do
	usage="^0 Usage: pmuext $name .*\|\$"
	ktap_match "$name --help" "$usage" "$(outcome "$name" --help)"
	ktap_match "help $name" "$usage" "$(outcome help "$name")"
	ktap_match "$name --version" "$version" "$(outcome "$name" --version)"
	check_mistake "invalid option '--no-$name'" "$name" "--no-$name"
done

ktap_equal "a command may be in capitals" "$(outcome status)" "$(outcome STATUS)"
check_mistake "unknown command 'stats'" stats
check_mistake "unknown command ''" ''
check_mistake "unknown command '\\x1b[2J'" "$(printf '\033[2J')"
check_mistake "invalid option '--json'" --json status
check_mistake "invalid option '--json=1'" status --json=1
check_mistake "invalid option '-x'" status --json -x
check_mistake "unexpected argument 'json'" status json
check_mistake "a device is missing before '--'" iommu -- sleep 1
check_mistake "a command is missing after '--'" iommu eth0 --
check_mistake "a command needs '--' before it; unexpected argument 'eth1'" iommu eth0 eth1
check_mistake "invalid option '-x'" iommu eth0 -x

message=$(pmuext status 2>&1 >/dev/full)
ktap_match "output that is lost is an error" '^1 .*No space left' "$? $message"
ktap_finish
