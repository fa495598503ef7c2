#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The packages build, are clean, and agree with the module and with each other.
# shellcheck source=selftests/packaging/common.sh
. ./common.sh

version=$(PATH=$PATH:/sbin modinfo -F version "$BUILD/module/$KERNEL/pmuext.ko")

# The files that are not a format's own, with man pages uncompressed.
contents()
(
	cd "$1" && find . ! -type d | sed 's/\.gz$//' | sort |
		grep -Ev '/(changelog|copyright|LICENSE)$|/\.build-id/'
)

unpack()
{
	local package

	mkdir -p "$scratch"/{deb,rpm}
	for package in *.deb; do
		dpkg -x "$package" "$scratch/deb" || return
	done
	for package in *.{x86_64,noarch}.rpm; do
		rpm2cpio "$package" | cpio -id --quiet -D "$scratch/rpm" || return
	done
}

# check_versions FORMAT
check_versions()
{
	local usr=$scratch/$1/usr

	ktap_equal "$1: the command has that version" "pmuext $version" "$("$usr/bin/pmuext" -V)"
	ktap_match "$1: so has the man page" "^\.TH .*\"pmuext $version\"" \
		"$(zcat -f "$usr"/share/man/man1/pmuext.1* | head)"
	ktap_match "$1: and dkms.conf" "^PACKAGE_VERSION=\"$version\"\$" \
		"$(cat "$usr/src/pmuext-$version/dkms.conf")"
}

ktap_check "make deb" make_packages deb || ktap_finish
ktap_check "make rpm" make_packages rpm || ktap_finish
cd "$scratch/packages" || exit
ktap_check "lintian has nothing to say" \
	lintian --pedantic --display-info --fail-on error,warning,info,pedantic ./*.changes

expected=$(printf '%s\n' "pmuext $version" "pmuext-dkms $version")
ktap_equal "the .debs have the module's version, $version" "$expected" \
	"$(for deb in *.deb; do dpkg-deb -W "$deb"; done | tr '\t' ' ' | sort)"
ktap_equal "so have the RPMs" "$expected" \
	"$(rpm --dbpath "$scratch/db" -qp --qf '%{name} %{version}\n' ./*.{x86_64,noarch}.rpm | sort)"

ktap_check "they unpack" unpack || ktap_finish
check_versions deb
check_versions rpm
ktap_equal "both formats hold the same files" "" \
	"$(diff <(contents "$scratch/deb") <(contents "$scratch/rpm"))"
ktap_equal "none is outside /usr, or loads the module at boot" "" \
	"$(contents "$scratch/deb" | awk '!/^\.\/usr\// || /\/(modules-load|modprobe)\.d\//')"

ktap_match "an unknown format is refused" '^package: usage:' "$("$TOP/scripts/package" zip 2>&1)"
ktap_finish
