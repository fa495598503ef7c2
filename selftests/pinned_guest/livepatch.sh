#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Builds a real livepatch, and has livepatch_scenes.sh load it in the machine.
set -eu
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp livepatch/* "$scratch"
make -s -C "$(../machine/kernel "${KERNEL:-6.12}")/build" M="$scratch" W=1 KCFLAGS=-Werror modules
../machine/run -n -p skylake -t 600 -d pinned_guest -i "$scratch/clash.ko" -- ./livepatch_scenes.sh
