#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Enrolling a key as docs/install.md has it, with Debian's shim, GRUB and kernel as they are
# shipped, under QEMU's TCG.  That has no PMU, so lockdown.sh tries the features.
# shellcheck source=selftests/packaging/common.sh
. ./common.sh
# shellcheck source=selftests/machine/image.sh
. "$MACHINE/image.sh"
# shellcheck source=selftests/machine/emulator.sh
. "$MACHINE/emulator.sh"

FIRMWARE=$CACHE/secure-boot
PASSWORD=pmuext
LIMIT=600
DOWN=$'\e[B' ENTER=$'\r'
kernel=$("$MACHINE/kernel" "$KERNEL") || exit

# Installing these would change how this machine boots.
unpack_firmware()
{
	[ -e "$FIRMWARE/complete" ] ||
		{ unpack_packages "$FIRMWARE" ovmf shim-signed shim-helpers-amd64-signed \
			grub-efi-amd64-signed && touch "$FIRMWARE/complete"; }
}

make_initrd()
{
	local root=$scratch/root

	mkdir -p "$root"/{bin,dev,proc,sys} &&
	cp "$BUSYBOX" "$BUILD/tools/pmuext" "$root/bin" &&
	"$BUSYBOX" --list | grep -vx busybox | xargs -I {} ln -s busybox "$root/bin/{}" &&
	add_programs "$root" mokutil &&
	xz -dcf "$(find "$kernel/root" -name 'efivarfs.ko*')" >"$root/efivarfs.ko" &&
	cp -r "$scratch"/{modules,trusted.pub} try_modules.sh "$root" &&
	cp secure_boot_init.sh "$root/init" &&
	echo "$PASSWORD" >"$root/password" &&
	archive "$root"
}

make_disk()
{
	local efi=$scratch/disk/EFI lib=$FIRMWARE/usr/lib

	locked "$FIRMWARE.lock" unpack_firmware &&
	locked "$CACHE/busybox.lock" unpack_busybox &&
	mkdir -p "$efi"/{BOOT,debian} &&
	cp "$lib/shim/shimx64.efi.signed" "$efi/BOOT/BOOTX64.EFI" &&
	cp "$lib/shim/mmx64.efi.signed" "$efi/BOOT/mmx64.efi" &&
	cp "$lib/grub/x86_64-efi-signed/grubx64.efi.signed" "$efi/BOOT/grubx64.efi" &&
	cp "$kernel/vmlinuz" "$scratch/disk" &&
	make_initrd >"$scratch/disk/initrd" &&
	cp "$FIRMWARE/usr/share/OVMF/OVMF_VARS_4M.ms.fd" "$scratch/variables"
}

# power_on NAME: until it reboots, with the keyboard on standard input.
power_on()
{
	timeout --foreground "$LIMIT" qemu-system-x86_64 -accel tcg -machine q35,smm=on \
		-cpu Nehalem -m 512 -nodefaults -display none -no-reboot \
		-global driver=cfi.pflash01,property=secure,value=on \
		-drive "if=pflash,format=raw,readonly=on,file=$FIRMWARE/usr/share/OVMF/OVMF_CODE_4M.ms.fd" \
		-drive "if=pflash,format=raw,file=$scratch/variables" \
		-drive "if=virtio,format=raw,readonly=on,file=fat:$scratch/disk" \
		-serial stdio -serial "file:$scratch/$1.facts" >"$scratch/$1.console" &&
		log_is_clean "$scratch/$1.console" && return
	tr -d '\033' <"$scratch/$1.console" | tail -c 4000
	return 1
}

# boot NAME [KERNEL_ARGUMENT]...
boot()
{
	printf '%s\n' "linux /vmlinuz console=ttyS0 $CMDLINE ${*:2}" "initrd /initrd" boot \
		>"$scratch/disk/EFI/debian/grub.cfg"
	power_on "$1" </dev/null
}

# answer TEXT KEY...: once the screen has shown that.
answer()
{
	local key

	until grep -qsF "$1" "$scratch/enrol.console"; do
		((SECONDS < deadline)) || exit
		sleep 0.2
	done
	for key in "${@:2}"; do
		sleep 1
		printf %s "$key"
	done
}

enrol()
{
	local deadline=$((SECONDS + LIMIT))

	{
		answer "Press any key" " "
		answer "Enroll MOK" "$DOWN" "$ENTER"
		answer "View key" "$DOWN" "$ENTER"
		answer "Enroll the key" "$DOWN" "$ENTER"
		answer "Password" "$PASSWORD" "$ENTER"
		answer "Reboot" "$ENTER"
	} | power_on enrol
}

ktap_check "a key is made" make_key trusted || ktap_finish
ktap_check "sign-file signs the module" make_modules "$kernel" || ktap_finish
ktap_check "a boot disk is made" make_disk || ktap_finish

ktap_check "the kernel boots" boot before || ktap_finish
facts=$scratch/before.facts
ktap_equal "Secure Boot is on" "SecureBoot enabled" "$(fact "$facts" state)"
ktap_match "that alone locks the kernel down" '\[integrity\]' "$(fact "$facts" lockdown)"
ktap_match "the key is not enrolled" 'is not enrolled' "$(fact "$facts" key)"
ktap_match "so the signed module is refused" '^refused' "$(fact "$facts" signed)"

ktap_check "after mokutil --import, shim enrols the key" enrol || ktap_finish

ktap_check "the kernel boots with lockdown=integrity" boot after lockdown=integrity || ktap_finish
facts=$scratch/after.facts
ktap_match "the key is enrolled" 'is already enrolled' "$(fact "$facts" key)"
check_lockdown "$facts"
ktap_finish
