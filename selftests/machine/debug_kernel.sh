# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Building the debug kernel from Debian's source, laid out as "kernel" describes.

DEBUG_CONFIG=$TOP/selftests/machine/debug.config

# Kconfig silently drops an option whose dependencies are not met.
check_debug_config()
{
	local missing

	missing=$(grep ^CONFIG_ "$DEBUG_CONFIG" | grep -vxFf build/.config) || return 0
	die "the debug kernel's configuration lacks: ${missing//$'\n'/ }"
}

# Checking the checkers' own tables would take a third of the machine's time.
debug_make()
{
	make -s -C source O="$PWD/build" -j"$(nproc)" \
		{KASAN,UBSAN}_SANITIZE_{lockdep,debugobjects,smp_processor_id}.o=n "$@" >&2
}

# build_debug_kernel DIRECTORY: again only when its configuration has changed.
build_debug_kernel()
{
	local source

	! cmp -s "$DEBUG_CONFIG" "$1/debug.config" || return 0
	progress "Building the debug kernel, which takes about 10 minutes on 2 cores"
	mkdir -p "$1"/{source,build}
	cd "$1" || exit
	if [ ! -e source/.extracted ]; then
		source=$("$TOP/scripts/kernel-source" Makefile)
		tar -C source -I 'xz -T0' -xf "$source.tar.xz" --no-same-owner --strip-components=1
		touch source/.extracted
	fi

	debug_make KCONFIG_ALLCONFIG="$DEBUG_CONFIG" allnoconfig
	check_debug_config
	debug_make vmlinux modules
	rm -rf root
	debug_make INSTALL_MOD_PATH="$PWD/root" INSTALL_MOD_STRIP=1 DEPMOD=true modules_install
	strip --strip-debug -o vmlinux build/vmlinux
	cp build/include/config/kernel.release release
	cp "$DEBUG_CONFIG" debug.config
}
