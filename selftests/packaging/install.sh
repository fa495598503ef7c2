#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In a fresh Debian 12: the .debs, the RPMs and "make install" from a clone each install,
# and leave nothing when removed.  What they install runs the demo on $KERNEL, emulated.
# shellcheck source=selftests/packaging/common.sh
. ./common.sh
# shellcheck source=selftests/packaging/tree.sh
. ./tree.sh

version=$("$TOP/scripts/version")
release=$(<"$("$MACHINE/kernel" "$KERNEL")/release") || exit

apt_get()
{
	in_tree apt-get -qq --no-install-recommends "$@"
}

# The releases of the machine's two kernels, and of the one under test.
first_releases()
{
	local series

	for series in 6.1 6.12 "$KERNEL"; do
		cat "$("$MACHINE/kernel" "$series")/release"
	done | sort -uV
}

# The oldest on offer, other than those.
later_release()
{
	in_tree apt-cache pkgnames linux-headers-6. | sed -n 's/^linux-headers-\(.*\)/\1/p' |
		grep -E '^6\.[0-9]+\.[0-9].*[0-9]-amd64$' | grep -vxFf <(first_releases) |
		sort -V | head -n 1 | grep .
}

# Some headers bring their kernel, which is not booted, and so needs no initramfs.  A distro
# with RPM has a directory for licences.
prepare()
{
	in_tree dpkg-divert --no-rename --divert /usr/sbin/update-initramfs.real \
		/usr/sbin/update-initramfs &&
	in_tree ln -s /bin/true /usr/sbin/update-initramfs &&
	in_tree mkdir -p /usr/share/licenses &&
	apt_get update &&
	apt_get install dkms libc6-dev openssl pahole xz-utils rpm \
		"${releases[@]/#/linux-headers-}"
}

# Every path, but those of logs and caches, of DKMS's key, and of the kernels' indexes.
snapshot()
{
	in_tree find / -xdev \( -path /srv -o -path /root -o -path /var/log -o -path /var/cache \
		-o -path '/var/lib/dkms/mok.*' -o -path '/usr/lib/modules/*/modules.*' \) -prune \
		-o -print | sort
}

changes()
{
	snapshot | diff "$scratch/before" - | grep '^[<>]'
}

# The paths that have our name, and the indexes that do.
mentions()
{
	snapshot | grep pmuext
	in_tree sh -c 'grep -ls pmuext /lib/modules/*/modules.*'
}

# module_field RELEASE FIELD: of the module that modprobe would find.
module_field()
{
	in_tree modinfo -k "$1" -F "$2" pmuext 2>&1
}

# check_dkms_module RELEASE
check_dkms_module()
{
	ktap_equal "DKMS has installed it for $1" "pmuext/$version, $1, x86_64: installed" \
		"$(in_tree dkms status -k "$1" 2>&1 | grep -F "$1")"
	ktap_equal "it is indexed, built for that kernel and signed with DKMS's key" \
		"$1 DKMS module signing key" \
		"$(module_field "$1" vermagic | cut -d ' ' -f 1) $(module_field "$1" signer)"
}

# fake_kernel RELEASE SED_SCRIPT: headers that hold only an edited configuration.
fake_kernel()
{
	in_tree mkdir -p "/lib/modules/$1/build/include"
	in_tree sed -n -e "$2" -e "w /lib/modules/$1/build/.config" \
		"/lib/modules/$release/build/.config"
}

# check_skipped DESCRIPTION STATUS NEED COMMAND...
check_skipped()
{
	local output

	output=$(in_tree "${@:4}" 2>&1)
	ktap_equal "$1: the status is $2" "$2" $?
	ktap_match "$1: a line says why" "^pmuext: skipping .* needs $3\$" "$output"
}

check_exclusions()
{
	local hook=/etc/kernel/header_postinst.d/dkms old=5.10.0-fake small=6.6.0-fake

	fake_kernel $old ''
	fake_kernel $small /FTRACE_WITH_ARGS/d
	check_skipped "adding an old kernel" 0 "Linux 6.1 or later" $hook $old
	check_skipped "adding one without ftrace" 0 CONFIG_DYNAMIC_FTRACE_WITH_ARGS $hook $small
	check_skipped "another architecture" 0 x86-64 dkms autoinstall -k "$release" -a aarch64
	check_skipped "asking for the old kernel" 77 "Linux 6.1 or later" \
		dkms build "pmuext/$version" -k $old
	in_tree rm -r /lib/modules/$old /lib/modules/$small
}

build_id()
{
	readelf -n "$1" | sed -n 's/^ *Build ID: //p'
}

# The same of the module and the command that a job really gets.
ids_in_machine()
{
	"$MACHINE/run" -n -d packaging -o "$scratch/out" -- cp /pmuext/{pmuext.ko,tools/pmuext} \
		/pmuext/out && build_id "$scratch/out/pmuext.ko" && build_id "$scratch/out/pmuext"
}

# check_demo DESCRIPTION COMMAND: that command in the tree, with the module installed there.
check_demo()
{
	local -x PMUEXT_MODULE=$scratch/installed.ko PMUEXT_COMMAND=$tree$2
	local output

	in_tree xz -dcf "$(module_field "$release" filename)" >"$PMUEXT_MODULE"
	ktap_equal "$1: jobs get the installed module and command" \
		"$(build_id "$PMUEXT_MODULE"; build_id "$PMUEXT_COMMAND")" "$(ids_in_machine)"
	output=$(JOBS=1 "$TOP/selftests/run" -k "$KERNEL" demo 2>&1)
	ktap_equal "$1: they run the demo" 0 $? || ktap_diag "$output"
}

check_examples()
{
	local examples=$tree/usr/share/doc/pmuext/examples facts=$scratch/facts

	"$MACHINE/run" -n -d packaging -w modprobe -w depmod \
		-i "$examples/modprobe.conf" -i "$examples/modules-load.conf" -- \
		./boot_examples.sh >"$facts" 2>&1 || ktap_diag "$(<"$facts")"
	ktap_equal "the modprobe.d example sets parameters" "N Y" "$(fact "$facts" parameters)"
	ktap_equal "and has the module loaded first" "pmuext kvm_intel" "$(fact "$facts" order)"
	ktap_equal "the modules-load.d example loads it" pmuext "$(fact "$facts" listed)"
}

test_debs()
{
	local each later

	ktap_check "the .debs install" apt_get install \
		/srv/packages/pmuext{_"$version"_amd64,-dkms_"$version"_all}.deb || ktap_finish
	for each in "${releases[@]}"; do
		check_dkms_module "$each"
	done
	later=$(later_release)
	ktap_check "the headers of $later are added" apt_get install "linux-headers-$later" &&
		check_dkms_module "$later"
	check_exclusions

	check_demo .debs /usr/bin/pmuext
	check_examples
	ktap_check "the hardware check lists its tests" in_tree pmuext-test-hardware --list

	ktap_check "the .debs are purged" apt_get purge pmuext pmuext-dkms
	ktap_equal "no kernel keeps the module, or an entry in its index" "" "$(mentions)"
	apt_get purge --autoremove "linux-headers-$later" >/dev/null
	in_tree rm -rf "/lib/modules/$later"
	ktap_equal "without the added headers, the tree is as it was" "" "$(changes)"
}

# rpm stands in for a distro of its own.  One kernel is enough to try the scriptlets.
test_rpms()
{
	local rpm=(in_tree rpm --dbpath /root/rpm --nodeps) each

	for each in "${releases[@]}"; do
		[ "$each" = "$release" ] || in_tree mv "/lib/modules/$each" /root
	done
	fake_kernel 5.10.0-fake ''
	ktap_check "the RPMs install" "${rpm[@]}" --force-debian -i \
		'/srv/packages/*.x86_64.rpm' '/srv/packages/*.noarch.rpm'
	check_dkms_module "$release"
	ktap_check "the RPMs are erased" "${rpm[@]}" --force-debian -e pmuext pmuext-dkms
	in_tree rm -r /lib/modules/5.10.0-fake
	for each in "${releases[@]}"; do
		[ "$each" = "$release" ] || in_tree mv "/root/$each" /lib/modules
	done
	ktap_equal "they leave nothing" "" "$(changes; mentions)"
}

in_clone()
{
	in_tree make -s -j"$(nproc)" -C /srv/pmuext KDIR="/lib/modules/$release/build" "$@"
}

# check_staging DESCRIPTION PATHS VARIABLE...: the module, the programs and the command's
# man page go to those paths in DESTDIR, and no file goes elsewhere.
check_staging()
{
	local stage=/root/stage

	ktap_check "$1: make install" in_clone install DESTDIR=$stage "${@:3}"
	ktap_equal "$1: the files are in place" "$(xargs -n 1 <<<"$2" | sort)" \
		"$(in_tree find $stage -xtype f \( -name 'pmuext.ko*' -o -name pmuext.1 \
			-o -name 'pmuext*' -executable \) -printf '/%P\n' | sed 's/\.xz$//' | sort)"
	ktap_equal "$1: and none outside DESTDIR" "" "$(changes)"
	in_clone uninstall DESTDIR=$stage "${@:3}" >/dev/null
	ktap_equal "$1: make uninstall removes all" "" "$(in_tree find $stage ! -type d)"
}

test_source()
{
	local module=lib/modules/$release/updates/pmuext.ko kept=/srv/pmuext/.cache/kvm.ko
	local check=pmuext-test-hardware

	ktap_check "the repository is cloned" clone_in || return
	ktap_check "make" in_clone || return
	check_staging PREFIX "/$module /opt/bin/pmuext /opt/share/man/man1/pmuext.1
		/opt/sbin/$check /opt/libexec/pmuext/$check" PREFIX=/opt
	check_staging "each directory" "/k/${module/updates/extra} /b/pmuext /m/man1/pmuext.1
		/s/$check /l/pmuext/$check" \
		prefix=/usr bindir=/b sbindir=/s libexecdir=/l mandir=/m \
		INSTALL_MOD_PATH=/k INSTALL_MOD_DIR=extra
	ktap_match "a DESTDIR that Kbuild cannot take is refused" 'with spaces' \
		"$(in_clone install-module DESTDIR='/root/a b' 2>&1)"

	ktap_check "sign-file signs the module" in_tree "/lib/modules/$release/build/scripts/sign-file" \
		sha256 /var/lib/dkms/mok.{key,pub} /srv/pmuext/pmuext.ko
	ktap_check "make install" in_clone install
	ktap_equal "the module is indexed, and has kept its signature" "DKMS module signing key" \
		"$(module_field "$release" signer)"
	check_demo "make install" /usr/local/bin/pmuext
	ktap_check "make uninstall" in_clone uninstall
	ktap_equal "it leaves only directories that others share" "" "$(mentions; changes |
		grep -Evx '> /usr/local/(libexec|share/(doc|bash-completion(/completions)?|man/man.))')"

	ktap_check "make install-dkms, after a build" in_clone install-dkms
	ktap_equal "it gives what the package has" \
		"$(dpkg -c "$scratch"/packages/pmuext-dkms_*.deb | grep -o '/usr/src/.*[^/]$' | sort)" \
		"$(in_tree find "/usr/src/pmuext-$version" -type f | sort)"
	in_clone uninstall-dkms
	ktap_equal "make uninstall-dkms removes that" "" "$(mentions)"
	ktap_check "dkms add takes the checkout itself" in_tree dkms add /srv/pmuext
	ktap_equal "with its version" "pmuext/$version: added" "$(in_tree dkms status)"

	in_tree install -D /dev/null $kept
	in_clone clean >/dev/null
	ktap_equal "make clean spares the kernels in .cache" $kept \
		"$(in_tree find /srv/pmuext -name '*.ko')"
}

mapfile -t releases < <(first_releases)
ktap_check "the packages build" make_packages deb rpm || ktap_finish
fresh_tree make
ktap_check "it gets DKMS and the headers of ${releases[*]}" prepare || ktap_finish
copy_in packages
snapshot >"$scratch/before"

test_debs
test_rpms
test_source
ktap_finish
