#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Under lockdown=integrity, only a signed module loads, and all four features work.
#
# The machine has no UEFI to enrol a key with.  So it boots a copy of Debian's kernel in
# which ours has replaced a built-in certificate; secure_boot.sh enrols one properly.
# shellcheck source=selftests/packaging/common.sh
. ./common.sh

PROFILE=amd-8	# Intel's CPUs with AMD's IOMMUs
LOCK_DOWN='mount -t securityfs none /sys/kernel/security &&
	echo integrity >/sys/kernel/security/lockdown'
cache=$(mkdir -p "$CACHE" && mktemp -d -p "$CACHE" lockdown.XXXXXX) || exit
kernel=$cache/kernels/$KERNEL

# Prints the offset and size of the first X.509 certificate.
find_certificate()
{
	perl -0777 -ne '/\x30\x82(..)\x30\x82..\xa0\x03\x02\x01\x02/s or exit 1;
		print $-[0], " ", 4 + unpack("n", $1), "\n"' "$1"
}

# make_padded_key SIZE: a comment brings the certificate to that size.  Debian's can be
# small, hence the short key.
make_padded_key()
{
	local padding=1 size

	for _ in 1 2 3 4; do
		make_key trusted -config /dev/null -newkey rsa:1024 -set_serial 1 \
			-addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none \
			-addext "nsComment=$(printf "%0${padding}d" 0)" || return
		size=$(stat -c %s "$scratch/trusted.pub")
		((size != $1)) || return 0
		padding=$((padding + $1 - size))
	done
	echo "the certificate has $size bytes, not $1"
	return 1
}

# The copy is made of hard links, so vmlinux is replaced before it is changed.
trust_key()
{
	local stock offset size

	stock=$("$MACHINE/kernel" "$KERNEL") &&
	mkdir -p "${kernel%/*}" &&
	cp -al "$stock" "$kernel" &&
	cp --remove-destination "$stock/vmlinux" "$kernel" &&
	read -r offset size < <(find_certificate "$kernel/vmlinux") &&
	make_padded_key "$size" &&
	dd if="$scratch/trusted.pub" of="$kernel/vmlinux" bs=1 seek="$offset" conv=notrunc
}

# run DIRECTORY SCRIPT [OPTION]...: with the signed module as the one under test.
run()
{
	PMUEXT_CACHE=$cache "$MACHINE/run" -n -p $PROFILE -t 600 -d "$1" \
		-i "$scratch/modules/signed.ko" "${@:3}" -- \
		env PMUEXT_KO=/pmuext/in/signed.ko sh -c "$2"
}

# passes DIRECTORY/PROGRAM [PREPARATION]: that selftest does, under lockdown.
passes()
{
	run packaging "${2:-true} && $LOCK_DOWN && /pmuext/in/${1##*/}" -i "$BUILD/selftests/$1"
}

clean_up()
{
	cat "$cache"/machines/*/pid 2>/dev/null | xargs -r kill -KILL
	rm -rf "$scratch" "$cache"
}

trap clean_up EXIT
ktap_check "a copy of the kernel trusts our key" trust_key || ktap_finish
ktap_check "sign-file signs the module" make_modules "$kernel" || ktap_finish

# The machine's own modules have no signatures, so KVM comes first.
run packaging "./try_modules.sh /pmuext/in/unsigned.ko | sed 's/^/open-/' &&
	modprobe kvm_intel && $LOCK_DOWN && ./try_modules.sh /pmuext/in/*.ko" \
	-i "$scratch/modules/unsigned.ko" -i "$scratch/modules/foreign.ko" \
	-i "$scratch/modules/altered.ko" >"$scratch/facts"
ktap_equal "the machine runs without trouble" 0 $?
ktap_equal "before lockdown, the unsigned module loads, with the taints O and E" "loaded OE" \
	"$(fact "$scratch/facts" open-unsigned)"
check_lockdown "$scratch/facts"
for feature in pebs_guest intel_pt freeze_smi amd_iommu; do
	ktap_equal "$feature is active" active "$(fact "$scratch/facts" "signed-$feature")"
done

ktap_check "a guest keeps its PEBS" passes pebs_guest/demo "modprobe kvm_intel"
ktap_check "Intel PT traces" passes intel_pt/events
ktap_check "SMIs are counted and timed" passes freeze_smi/targets
ktap_check "the IOMMUs count" run amd_iommu "$LOCK_DOWN && ./demo.sh"
ktap_finish
