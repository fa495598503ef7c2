# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Building a kernel from Debian's source, laid out as "kernel" describes.

# Kconfig silently drops an option whose dependencies are not met.
check_config()
{
	local missing

	missing=$(grep ^CONFIG_ wanted.config | grep -vxFf build/.config) || return 0
	die "the kernel's configuration lacks: ${missing//$'\n'/ }"
}

# Checking the checkers' own tables would take a third of the machine's time.
kernel_make()
{
	make -s -C source O="$PWD/build" -j"$(nproc)" \
		{KASAN,UBSAN}_SANITIZE_{lockdep,debugobjects,smp_processor_id}.o=n "$@" >&2
}

# build_kernel DIRECTORY CONFIG...: again only when the configuration has changed.
build_kernel()
{
	local source

	mkdir -p "$1"/{source,build}
	cd "$1" || exit
	cat "${@:2}" >wanted.config
	! cmp -s wanted.config built.config || return 0
	progress "Building the ${1##*/} kernel, which takes 10 to 15 minutes on 2 cores"
	if [ ! -e source/.extracted ]; then
		source=$("$TOP/scripts/kernel-source" Makefile)
		tar -C source -I 'xz -T0' -xf "$source.tar.xz" --no-same-owner --strip-components=1
		touch source/.extracted
	fi

	kernel_make KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
	check_config
	kernel_make vmlinux modules
	rm -rf root
	kernel_make INSTALL_MOD_PATH="$PWD/root" INSTALL_MOD_STRIP=1 DEPMOD=true modules_install
	strip --strip-debug -o vmlinux build/vmlinux
	cp build/include/config/kernel.release release
	cp wanted.config built.config
}
