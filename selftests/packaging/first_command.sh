#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# first_command.sh TARGET...: "make TARGET" works as the first command in a clone, on a
# Debian 12 that has only apt and make.  Each gets a tree of its own.
#
# No tier has this, since it takes as long as those targets do with nothing cached.
cd "$(dirname "$0")" || exit
for target in "${@:-}"; do
	[[ $target =~ ^(demo|test|test-full|bench|lint)$ ]] && continue
	echo "usage: ${0##*/} demo|test|test-full|bench|lint..." >&2
	exit 2
done
# shellcheck source=selftests/packaging/common.sh
. ./common.sh
# shellcheck source=selftests/packaging/tree.sh
. ./tree.sh

for target; do
	as_root rm -rf --one-file-system "$tree" "$scratch/pmuext"
	fresh_tree make
	ktap_check "the repository is cloned" clone_in || ktap_finish

	SECONDS=0
	in_tree env -C /srv/pmuext make "$target" </dev/null 2>&1 | sed -u 's/^/# /'
	ktap_equal "make $target succeeds, in $SECONDS s" 0 "${PIPESTATUS[0]}"
	ktap_equal "it installed no kernel" "" "$(ls -A "$tree/boot")"
done
ktap_finish
