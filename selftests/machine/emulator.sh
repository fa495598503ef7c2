# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Running a job under each emulator.  The caller sets kernel, job, cpus, model,
# arguments, machine_name and time_limit.
# shellcheck disable=SC2154

MEGABYTES=1024
BOOT_LIMIT=${BOOT_LIMIT:-1200}
MACHINE_FAILED=125

# The first line saves boot time, and the second makes sure that trouble shows.
CMDLINE="mitigations=off cryptomgr.notests nokaslr init_on_alloc=0 nomodeset
	panic=-1 oops=panic loglevel=7 printk.devkmsg=on"
CMDLINE=${CMDLINE//$'\n\t'/ }

# Kernel warnings, lockups, bad MSR accesses and NMIs that nobody claims.
TROUBLE='WARNING:|BUG:|Oops|Call Trace:|Kernel panic|unchecked MSR access'
TROUBLE+='|NMI received for unknown|rcu.*stall|blocked for more than|^MODEL:'

log_is_clean()
{
	! grep -Eq "$TROUBLE" "$1"
}

# show_log FILE REASON: from the first sign of trouble, or else the end.
show_log()
{
	echo "${0##*/}: $2; the console said:"
	if log_is_clean "$1"; then
		tail -n 40 "$1"
	else
		grep -E -m 1 -B 10 -A 70 "$TROUBLE" "$1" | head -n 100
	fi
} >&2

is_serving()
{
	"$BUILD/machine/submit" "$1"
}

# The tunable asks for huge pages, which the emulator runs and forks faster on.
start_bochs()
{
	local console="earlycon=uart8250,io,0x3f8 keep_bootcon console=ttyS0"

	MACHINE_KERNEL=$kernel/vmlinux MACHINE_INITRD=image.cpio \
	MACHINE_CMDLINE="$CMDLINE $console 8250.nr_uarts=0 $arguments" \
	MACHINE_MEGABYTES=$MEGABYTES MACHINE_CPUS=$cpus MACHINE_SETTINGS=$model \
	TERM=dumb setsid env LD_PRELOAD=./model.so GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
		bochs-bin -q -f "$MACHINE/bochsrc" </dev/null >bochs.out 2>&1 &
	echo $! >pid
}

boot_bochs()
{
	local directory=$1 deadline=$((SECONDS + BOOT_LIMIT))

	! is_serving "$directory" || return 0
	progress "Booting $machine_name"
	rm -rf "$directory"
	mkdir -p "$directory"
	cd "$directory" || exit
	# A copy, so that the next build leaves this machine alone.
	cp "$BUILD/machine/model.so" .
	make_image "$kernel" "$directory/image.cpio"
	: >console.log
	start_bochs

	until is_serving .; do
		if ! kill -0 "$(cat pid)" 2>/dev/null || ((SECONDS > deadline)); then
			kill -KILL "$(cat pid)" 2>/dev/null
			tail -n 5 bochs.out >&2
			show_log console.log "$machine_name did not boot"
			exit $MACHINE_FAILED
		fi
		sleep 0.2
	done
	rm image.cpio
}

# Running jobs go on, since each is a process of its own.
stop_machines()
{
	local directory

	for directory in "$CACHE"/machines/*/; do
		! is_serving "$directory" || kill -KILL "$(cat "$directory/pid")"
		rm -rf "$directory"
	done
}

# A machine is named after all that went into it, so a stale one is never used.
run_bochs()
{
	local directory version

	version=$({
		image_inputs "$kernel"
		cat "$BUILD/machine/model.so" "$MACHINE"/{bochsrc,emulator.sh}
		echo "$cpus $model $arguments"
	} | md5sum | cut -c -8)
	directory=$CACHE/machines/$machine_name@$version

	locked "$directory.lock" boot_bochs "$directory" || exit
	if ! log_is_clean "$directory/console.log"; then
		show_log "$directory/console.log" "$machine_name booted with trouble"
		exit $MACHINE_FAILED
	fi
	timeout --foreground "$time_limit" "$BUILD/machine/submit" "$directory" "$job"
}

run_qemu()
{
	make_image "$kernel" "$job/image.cpio"
	cat "$job/job.cpio" >>"$job/image.cpio"
	(
		cd "$job" &&
		timeout --foreground "$time_limit" qemu-system-x86_64 \
			-accel tcg -cpu "$model" -smp "$cpus" -m $MEGABYTES \
			-nodefaults -display none -no-reboot \
			-kernel "$kernel/vmlinux" -initrd image.cpio \
			-append "$CMDLINE console=ttyS0 $arguments" \
			-serial file:console.log -serial stdio \
			-serial file:out.cpio -serial file:status 2>qemu.out
	) || {
		local status=$?

		cat "$job/qemu.out" >&2
		return $status
	}
	return "$(grep . "$job/status" || echo $MACHINE_FAILED)"
}
