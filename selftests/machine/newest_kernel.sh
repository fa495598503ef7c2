# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Unpacking the newest kernel of the next Debian's backports, laid out as "kernel"
# describes.  Its compiler and its C library come with it, in the same private tree.

NEXT_SUITE=trixie

# From here on apt sees those suites, on this machine's mirror, and nothing installed.
use_next_suite()
{
	local state=$1 mirror

	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' \
		'Identifier: Packages' 'Label: Debian' | head -n 1)
	[ -n "$mirror" ] || die "apt knows no Debian mirror: run 'apt-get update' on Debian 12"

	mkdir -p "$state"/{lists/partial,archives/partial,empty}
	touch "$state/status"
	printf 'deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
		"$mirror" $NEXT_SUITE "$mirror" $NEXT_SUITE-backports >"$state/sources.list"
	cat >"$state/apt.conf" <<-EOF
	Dir::Etc::SourceList "$state/sources.list";
	Dir::Etc::SourceParts "$state/empty";
	Dir::State::Lists "$state/lists";
	Dir::State::Status "$state/status";
	Dir::Cache "$state";
	APT::Default-Release "$NEXT_SUITE-backports";
	APT::Sandbox::User "$(id -un)";
	EOF
	export APT_CONFIG=$state/apt.conf
	apt-get -qq --error-on=any update >&2
}

# with_dependencies PACKAGE...: those and all that they need.
with_dependencies()
{
	apt-get -qq --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
}

# Has the programs in these directories load the tree's libraries, not this machine's.
relocate_programs()
{
	local libraries=$PWD/root/usr/lib/x86_64-linux-gnu program

	find "$@" -type f -executable | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --force-rpath --set-rpath "$libraries" "$program"
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
	done
}

# unpack_newest DIRECTORY
unpack_newest()
{
	local headers release packages

	[ ! -e "$1/release" ] || return 0
	rm -rf "$1"
	mkdir -p "$1"
	cd "$1" || exit
	use_next_suite "$1/apt"

	headers=$(depends linux-headers-amd64 '^linux-headers-')
	release=${headers#linux-headers-}
	progress "Unpacking Linux $release, and its compiler"
	mapfile -t packages < <(with_dependencies "$headers")
	unpack_packages root "${packages[@]}" linux-{binary,modules}-"$release"
	ln -s usr/lib root/lib
	relocate_programs root/usr/{bin,libexec,lib/linux-kbuild-*}
	cat >>"root/usr/src/$headers/.kernelvariables" <<-EOF
	override CROSS_COMPILE = $1/root/usr/bin/x86_64-linux-gnu-
	override PAHOLE = $1/root/usr/bin/pahole
	EOF
	lay_out "$release"
}
