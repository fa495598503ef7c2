# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# The half of these tests that runs in the machine.
# shellcheck source=selftests/lib/module.sh
. ../lib/module.sh
# shellcheck source=selftests/lib/perf.sh
. ../lib/perf.sh

CGROUPS=/sys/fs/cgroup
BUILT_IN_ADD=$(grep -m 1 ' pt_event_add$' /proc/kallsyms)

# The words that go before a command to make "intel_pt" mean the chosen driver.
launcher=
pmu=intel_pt
user=
symbols=without_kallsyms

# Where selftests/Makefile links the workload.
machine set log.start 0x10000000
machine set log.end 0x20000000

# use stock|beside|direct: "direct" is pmuext, booted to have the name intel_pt.
use()
{
	launcher='' pmu=intel_pt
	[ "$1" != stock ] || return 0

	module_loaded || module_load || return
	launcher="pmuext run --"
	[ "$1" = direct ] || pmu=pmuext_pt
	[ "$(cat $PMUEXT_SYSFS/intel_pt/pmu)" = $pmu ]
}

# observed NUMBER COMMAND...: under the launcher, leaving "facts.NUMBER" with the
# type of the chosen PMU, and how often the built-in driver started an event.
observed()
{
	local number="$1" before

	shift
	machine set watch.function "0x${BUILT_IN_ADD%% *}"
	before=$(machine get watch.calls)
	# shellcheck disable=SC2086 # lists of words
	$symbols $user $launcher "$@" || return
	echo "$(cat /sys/bus/event_source/devices/$pmu/type)" \
		$(($(machine get watch.calls) - before)) >"/pmuext/out/facts.$number"
	machine set watch.function 0
}

# From now on, log all that runs while a CPU traces.
log_kernel()
{
	machine set log.start 0
	machine set log.end -1
	machine set log.traced_only 1
	symbols=
}

# perf reads the kernel's symbols many times over, and --kcore needs only those
# that bound the code.  The machine boots with nokaslr.  ftrace's trampolines follow
# the last module.
abridge_kallsyms()
{
	local trampolines=0x40000 code name size address

	code=$(awk '/Kernel code/ { print $1 }' /proc/iomem)
	{
		printf 'ffffffff8%07x T %s\n' "0x${code%-*}" _text "0x${code%-*}" _stext \
			"0x${code#*-}" _etext
		while read -r name size _ _ _ address _; do
			printf '%016x t %s\t[%s]\n' $((address)) start "$name" \
				$((address + size + trampolines)) end "$name"
		done </proc/modules
	} >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
}

# From now on, record as nobody.
unprivileged()
{
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	chmod 777 /pmuext/out
	user="start-stop-daemon -S -c nobody -n none -a /bin/env --"
}

# It gets perf's implicit controller only once some other one is enabled.
make_cgroup()
{
	echo +cpuset >$CGROUPS/cgroup.subtree_control
	mkdir $CGROUPS/traced
}

# perf visits each CPU that it traces, unless a cpuset holds it back.  The
# workload is free once it has joined its cgroup.
keep_to_cpu_0()
{
	make_cgroup
	mkdir $CGROUPS/others
	echo 0 >$CGROUPS/others/cpuset.cpus
	echo $$ >$CGROUPS/others/cgroup.procs
}

# record NUMBER ARGUMENT...: leaves perf.NUMBER and branches.NUMBER as well.
record()
{
	local number="$1"

	shift
	machine set log.file "$number"
	observed "$number" perf record -q -B -N --no-bpf-event \
		-o "/pmuext/out/perf.$number" "$@" || return
	machine set log.file 0
}

# record_one_of_two NUMBER: all CPUs, with the cr3 of a workload that runs beside its twin.
record_one_of_two()
{
	mkfifo /tmp/release
	./workload await migrate signals threads &
	until grep -q 'wait_for_partner\|fifo_open' /proc/$!/wchan; do
		sleep 0.1
	done
	launcher="pmuext run --cr3 $! --"
	record "$1" -a -e intel_pt//u -- sh -c \
		"./workload migrate threads threads & : >/tmp/release; wait; ./workload threads"
	wait
	cat /proc/cpuinfo >/pmuext/out/cpuinfo
}
