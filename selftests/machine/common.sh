# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the scripts that run outside the emulated machine.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${PMUEXT_BUILD:-$TOP/build}
CACHE=${PMUEXT_CACHE:-$TOP/.cache}
KERNELS=${KERNELS:-6.1 6.12}
export TOP BUILD CACHE KERNELS

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

progress()
{
	echo "==> $*" >&2
}

# locked FILE COMMAND...: tests run side by side and share the cache.  The
# command runs in a subshell, without the descriptor, so that a daemon which it
# starts does not keep the lock.
locked()
{
	local lock=$1

	shift
	mkdir -p "${lock%/*}"
	(
		flock 9
		"$@" 9>&-
	) 9>"$lock"
}

# unpack_packages DIRECTORY PACKAGE...: their files, with nothing installed.
unpack_packages()
(
	mkdir -p "$1" && cd "$1" && shift &&
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@" >&2 || exit
	for deb in *.deb; do
		dpkg -x "$deb" . && rm "$deb" || exit
	done
)

# depends PACKAGE REGEX: those of a package's dependencies that match.
depends()
{
	apt-cache depends "$1" | sed -n 's/^ *|\?Depends: //p' | grep -E "$2"
}

# seconds_on KERNEL SECONDS: a time limit, stretched for the sanitizers.
seconds_on()
{
	[ "$1" = debug ] && echo $(($2 * 10)) || echo "$2"
}
