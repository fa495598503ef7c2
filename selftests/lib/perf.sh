# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash

# without_kallsyms COMMAND...: for a perf that looks at user space alone.  It
# would otherwise spend most of its time reading the kernel's symbols.
without_kallsyms()
{
	unshare -m sh -c 'mount --bind /dev/null /proc/kallsyms && exec "$@"' sh "$@"
}
