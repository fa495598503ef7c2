# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the tests of packaging, which run outside the emulated machine.

# shellcheck source=selftests/lib/ktap.sh
. ../lib/ktap.sh
# shellcheck source=selftests/machine/common.sh
. ../machine/common.sh

export KERNEL=${KERNEL:-6.12} MACHINE=$TOP/selftests/machine LC_ALL=C
unset MAKEFLAGS MFLAGS MAKELEVEL

# A tree of Debian needs device files, which /tmp often forbids.
scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}" pmuext.XXXXXX) || exit
trap 'rm -rf "$scratch"' EXIT

# make_packages deb|rpm...: into $scratch/packages.
make_packages()
{
	PMUEXT_BUILD=$scratch make -s -C "$TOP" "$@"
}

# make_key NAME [OPENSSL_OPTION]...: $scratch/NAME.key and NAME.pub, as DKMS makes its own.
make_key()
{
	openssl req -new -x509 -nodes -days 36500 -subj "/CN=pmuext test key $1" \
		-newkey rsa:2048 -keyout "$scratch/$1.key" \
		-outform DER -out "$scratch/$1.pub" "${@:2}"
}

# make_modules KERNEL_DIRECTORY: in $scratch/modules, the module signed with the key
# "trusted", and three that must be refused.
make_modules()
(
	local sign=$1/build/scripts/sign-file offset

	mkdir "$scratch/modules" && cd "$scratch/modules" &&
	make_key other &&
	strip --strip-debug -o unsigned.ko "$BUILD/module/$KERNEL/pmuext.ko" &&
	"$sign" sha256 ../trusted.key ../trusted.pub unsigned.ko signed.ko &&
	"$sign" sha256 ../other.key ../other.pub unsigned.ko foreign.ko &&
	offset=$(grep -aob -m 1 'description=' signed.ko | cut -d : -f 1) &&
	cp signed.ko altered.ko &&
	printf D | dd of=altered.ko bs=1 seek="$offset" conv=notrunc status=none
)

# fact FILE NAME: the rest of the line "NAME: ..." that a machine printed.
fact()
{
	sed -n "s/\r\$//; s/^$2: //p" "$1"
}

# check_lockdown FILE: what try_modules printed under lockdown, with the key trusted.
check_lockdown()
{
	ktap_match "the kernel is locked down for integrity" '\[integrity\]' "$(fact "$1" lockdown)"
	ktap_match "an unsigned module is refused" \
		'^refused.*unsigned module loading is restricted|^refused.*Loading of unsigned' \
		"$(fact "$1" unsigned)"
	ktap_match "so is one signed with another key" \
		'^refused.*(unsigned module loading is restricted|unavailable key)' \
		"$(fact "$1" foreign)"
	ktap_match "and one altered after signing" '^refused.*[Kk]ey was rejected' \
		"$(fact "$1" altered)"
	ktap_equal "the signed module loads, and its only taint is O" "loaded O" \
		"$(fact "$1" signed)"
}
