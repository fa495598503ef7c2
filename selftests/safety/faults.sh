#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# faults.sh PROFILE SWEEP...: runs "faults" with the modules that it needs.
set -e
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

probes=$BUILD/probes/${KERNEL:?}

build_probes()
{
	mkdir -p "$probes"
	cp -pu probes/* "$probes"
	make -s -C "$(../machine/kernel "$KERNEL")/build" M="$probes" W=1 KCFLAGS=-Werror modules
	strip --strip-debug "$probes"/*.ko
}

locked "$probes.lock" build_probes
../machine/run -n -p "$1" -t 3000 -d safety -i "$probes/pages.ko" -i "$probes/refuse.ko" -- \
	sh -c 'insmod /pmuext/in/pages.ko && insmod /pmuext/in/refuse.ko && ./faults "$@"' sh "${@:2}"
