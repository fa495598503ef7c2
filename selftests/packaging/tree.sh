# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A fresh Debian 12 in $tree, from the mirrors that this machine uses.  Its /sys is
# read-only, it has no /dev/kvm, and nothing in it can load a module.
# shellcheck disable=SC2154

tree=$scratch/tree

as_root()
{
	if ((EUID == 0)); then
		"$@"
	else
		sudo -n "$@"
	fi
}

# The mounts and the processes end with the command.
confined()
{
	as_root unshare --mount --pid --fork --kill-child --mount-proc \
		setpriv --bounding-set=-sys_module --inh-caps=-all "$@"
}

# shellcheck disable=SC2016 # apt expands them
apt_sources()
{
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Identifier: Packages' 'Origin: Debian' 'Component: main' |
		grep -E ' (bookworm|(old)*stable)(-updates|-security)? ' | sort -u | grep .
}

# make_tree PACKAGE...: apt, and those.
make_tree()
{
	local IFS=,

	as_root true || die "making a tree needs root, or sudo without a password"
	apt_sources >"$scratch/sources.list" ||
		die "apt knows no mirror of Debian 12: run 'apt-get update'"
	apt-config dump Acquire::{http,https,Check-Date,Check-Valid-Until} >"$scratch/apt.conf"
	confined mmdebstrap --quiet --mode=root --variant=apt --include="$*" \
		--aptopt="$scratch/apt.conf" --dpkgopt=force-unsafe-io \
		bookworm "$tree" "$scratch/sources.list" </dev/null
}

# in_tree COMMAND...: as root, in /root.
in_tree()
{
	# shellcheck disable=SC2016
	confined sh -ec 'mount -t proc proc "$0/proc"
		mount -o bind,ro /sys "$0/sys"
		mount -t devpts -o newinstance devpts "$0/dev/pts"
		exec chroot "$0" env -i -C /root HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin \
			DEBIAN_FRONTEND=noninteractive "$@"' "$tree" "$@"
}

# copy_in NAME...: from $scratch to /srv in the tree.
copy_in()
{
	tar -cC "$scratch" "$@" | in_tree tar -xC /srv --no-same-owner
}

# What is committed, in /srv/pmuext.
clone_in()
{
	git clone -q "file://$TOP" "$scratch/pmuext" && copy_in pmuext
}

cannot_load_modules()
{
	local capabilities cap_sys_module=16

	capabilities=$(in_tree sed -n 's/^CapBnd:\t//p' /proc/self/status) &&
		((!(0x$capabilities >> cap_sys_module & 1)))
}

# fresh_tree PACKAGE...: or else the end of the test.
fresh_tree()
{
	trap 'as_root rm -rf --one-file-system "$scratch"' EXIT
	ktap_check "mmdebstrap makes a fresh Debian 12" make_tree "$@" || ktap_finish
	ktap_check "nothing in it can load a module" cannot_load_modules || ktap_finish
}
