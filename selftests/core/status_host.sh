#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs status.sh in the machine, with a JSON parser that is not ours.
exec "$(dirname "$0")/../machine/run" -k "${KERNEL:?}" -w jq -- \
	sh -c 'cd selftests/core && ./status.sh'
