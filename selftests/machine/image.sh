# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The files inside the emulated machine: a base image, and a job on top.

KERNEL_MODULES=(irqbypass kvm kvm-intel msr brd)
BUSYBOX=$CACHE/busybox/bin/busybox

# Installing it would replace the busybox in this machine's own initramfs.
unpack_busybox()
{
	[ -e "$BUSYBOX" ] || unpack_packages "$CACHE/busybox" busybox-static
}

# add_programs ROOT PROGRAM...: installed programs, with their libraries.
add_programs()
{
	local root=$1 program path

	shift
	for program; do
		path=$(PATH=/usr/bin:/usr/sbin:$PATH type -P "$program") ||
			die "$program is not installed: run scripts/install-deps"
		install -D "$path" "$root/usr/bin/${program##*/}"
		ldd "$path" 2>/dev/null | grep -o '/[^ ]*' |
			xargs -r cp -nL --parents -t "$root"
	done
}

# add_modules ROOT KERNEL_DIRECTORY MODULE...: some kernels have a few built in.
add_modules()
{
	local root=$1 kernel=$2 release name directory

	shift 2
	release=$(cat "$kernel/release")
	directory=$root/lib/modules/$release
	mkdir -p "$directory"
	for name; do
		find "$kernel/root" -name "$name.ko*" -exec cp -t "$directory" {} +
	done
	find "$directory" -name '*.xz' -exec unxz {} +
	# This drops the signature, which takes longer to check than all the rest.
	find "$directory" -name '*.ko' -exec objcopy {} \;
	find "$kernel/root" -name 'modules.*' -type f -exec cp -t "$directory" {} +
	PATH=$PATH:/sbin depmod -b "$root" "$release"
}

archive()
{
	(cd "$1" && find . | cpio -o -H newc -R 0:0 --quiet)
}

# make_root ROOT: busybox and perf, with no init.
make_root()
{
	local root=$1 applet

	locked "$CACHE/busybox.lock" unpack_busybox || exit
	rm -rf "$root"
	mkdir -p "$root"/{bin,dev,etc,proc,root,run,sys,tmp}
	chmod 1777 "$root/tmp"
	cp "$BUSYBOX" "$root/bin"
	for applet in $("$BUSYBOX" --list); do
		[ "$applet" = busybox ] || ln -s busybox "$root/bin/$applet"
	done
	add_programs "$root" perf
	printf '%s\n' root:x:0:0::/root:/bin/sh \
		nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
}

# make_image KERNEL_DIRECTORY FILE
make_image()
{
	local root=$2.root

	make_root "$root"
	install "$MACHINE/init" "$root"
	install "$BUILD/machine/machine" "$root/bin"
	add_modules "$root" "$1" "${KERNEL_MODULES[@]}"
	archive "$root" >"$2"
	rm -rf "$root"
}

# What a booted machine's image depends on, to tell when it is out of date.
image_inputs()
{
	cat "$1/release" "$MACHINE"/{init,image.sh} "$BUILD/machine/machine"
	stat -L -c '%s %Y' "$1/vmlinux" /usr/bin/perf
}
