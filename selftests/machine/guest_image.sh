# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The files that a job needs to run a Linux guest.  They travel with the job, so
# the machines that other tests boot stay as they are.

GUEST_MODULES=(virtio virtio_ring virtio_mmio virtio_console)
GUEST_FIRMWARE=(/usr/share/qemu/{qboot.rom,pvh.bin})

# make_guest_initrd KERNEL_DIRECTORY JOB_HOME FILE
make_guest_initrd()
{
	local root=$3.root

	make_root "$root"
	install "$MACHINE/guest_init" "$root/init"
	add_modules "$root" "$1" "${GUEST_MODULES[@]}"
	mkdir -p "$root/pmuext/selftests"
	cp -r "$2/in" "$root/pmuext"
	cp -r "$2/selftests/lib" "$root/pmuext/selftests"
	archive "$root" >"$3"
	rm -r "$root"
}

# add_guest ROOT KERNEL_DIRECTORY
add_guest()
{
	local root=$1 directory=$1/pmuext/guest

	add_programs "$root" qemu-system-x86_64
	install "$MACHINE/guest" "$root/usr/bin"
	mkdir "$directory"
	cp "${GUEST_FIRMWARE[@]}" "$2/vmlinux" "$directory" || exit
	make_guest_initrd "$2" "$root/pmuext" "$directory/initrd"
}
