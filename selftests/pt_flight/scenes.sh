#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# scenes.sh SCENE...: what happens inside the machine, for the scripts that judge
# it outside.  After a panic the model ends the job, with a status of 64 plus a bit
# for each CPU that is still tracing.
set -eu
. ../lib/module.sh

FLIGHT=$PMUEXT_SYSFS/intel_pt/flight_recorder
export LD_LIBRARY_PATH=/pmuext/in

end_at()
{
	machine set pt.exit_at "0x$(grep -m 1 " $1\$" /proc/kallsyms | cut -d ' ' -f 1)"
}

load()
{
	[ ! -e /pmuext/in/faulty.ko ] || insmod /pmuext/in/faulty.ko
	module_load_only intel_pt
}

record()
{
	load
	echo 1 >$FLIGHT
}

log_branches()
{
	machine set log.start 0xffff800000000000
	machine set log.end 0xffffffffffffffff
	machine set log.traced_only 1
	machine set log.file 1
}

restart()
{
	end_at native_machine_emergency_restart
}

kdump()
{
	./crash_kernel "$(sed -n 's/^ *\(.*\)-.* : Crash kernel/\1/p' /proc/iomem | head -n 1)"
	end_at machine_kexec
}

notifiers_first()
{
	echo 1 >/sys/module/kernel/parameters/crash_kexec_post_notifiers
}

lockdown()
{
	mount -t securityfs none /sys/kernel/security
	echo confidentiality >/sys/kernel/security/lockdown
}

# The ring is full of what the branch log has, on both CPUs.
sysrq()
{
	taskset 1 cat /proc/meminfo >/dev/null
	taskset 2 sh -c 'echo c >/proc/sysrq-trigger'
}

# fault TEXT
fault()
{
	taskset 2 sh -c "printf $1 >/proc/faulty" || true
}

survivable()
{
	echo 0 >/proc/sys/kernel/panic_on_oops
	fault 1
	# Like a real serial console, this fills a ring while a line is printed.
	echo 3 >/proc/sys/kernel/printk_delay
	fault 12
	echo 0 >/proc/sys/kernel/printk_delay
	machine set log.file 0
	fault 1
	fault 1
	echo "dumps $(cat ${FLIGHT}_dumps), tracing $(machine get pt.tracing)"
}

fatal()
{
	echo 1 >/proc/sys/kernel/panic_on_oops
	fault 1
}

# As after a reboot: with one more module first, ours lie elsewhere.
reload()
{
	modprobe brd rd_nr=0
	load
	cp /proc/modules /pmuext/out
}

decode_beside_symbols()
{
	cat /proc/kallsyms >/pmuext/out/kallsyms
	pmuext flight decode --json --kernel /proc/kcore --symbols /pmuext/out/kallsyms \
		/pmuext/in/console.log >/pmuext/out/live.json
}

decode_live()
{
	pmuext flight decode --json </pmuext/in/console.log >/pmuext/out/live.json
	su -m -s /bin/sh nobody -c 'pmuext flight decode' </pmuext/in/console.log \
		2>/pmuext/out/unprivileged || true
}

save_kcore()
{
	perf record -q --kcore -e dummy:u -o /pmuext/out/perf.data true
}

for scene; do
	"$scene"
done
