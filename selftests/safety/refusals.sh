#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# refusals.sh PROFILE ARGUMENTS: runs "faults" on the module's registrations.
set -e

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cp refuse/* "$scratch"
make -s -C "$(../machine/kernel "${KERNEL:?}")/build" M="$scratch" W=1 KCFLAGS=-Werror modules
../machine/run -n -p "$1" -t 7200 -d safety -i "$scratch/refuse.ko" -- \
	sh -c 'insmod /pmuext/in/refuse.ko && ./faults -r "$@"' sh "${@:2}"
