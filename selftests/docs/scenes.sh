#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# scenes.sh SCENE: inside the machine, makes it what the manual takes the reader's to be,
# and runs each line of /pmuext/in/commands in one shell.  For line N, /pmuext/out gets
# N.output and N.status.  A job lasts until its output is closed, so whatever stays in the
# background must write elsewhere.
set -e
. ../lib/module.sh

IN=/pmuext/in
OUT=/pmuext/out
PROCESSES=$PMUEXT_SYSFS/pebs_guest/pinned/processes

# A guest that only spins, in place of the "..." that ends a QEMU command.
QEMU_REST="-machine microvm,pit=off,pic=off,rtc=off -m 2 -bios $IN/firmware"
QEMU_REST="$QEMU_REST -nodefaults -no-user-config -display none -daemonize"

# await COMMAND...: until it succeeds, or for 2 seconds of sleep.
await()
{
	local tries=100

	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || { echo "gave up on: $*" >&2; return 1; }
		usleep 20000
	done
}

# script NAME LINE...: a new command.
script()
{
	local file="/usr/bin/$1"

	shift
	printf '%s\n' '#!/bin/sh' "$@" >"$file"
	chmod +x "$file"
}

# during_sleep LINE: the hardware does this while an example measures a sleep, and at no
# other time, so that the counts repeat.
during_sleep()
{
	script sleep "{ $1; } &" 'busybox sleep "$@"' 'wait $!'
}

install_module()
{
	local directory

	directory=/lib/modules/$(uname -r)
	ln "$PMUEXT_KO" "$directory"
	echo pmuext.ko: >>"$directory/modules.dep"
}

# perf would spend most of its time reading the rest.
abridge_kallsyms()
{
	sed '/ _text$/q' /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
}

# start_vm NAME CPU KIND
start_vm()
{
	$IN/guest_vm "$2" "$3" -name "$1" >"/tmp/$1" 2>&1 &
	await test -s "/tmp/$1"
}

# What happens while the reader types this command.  A scene may replace it.
before()
{
	:
}

scene_status()
{
	mkdir /etc/modules-load.d
}

# mail is QEMU's, and never starts.  db comes with the host event that harms it.
scene_guests()
{
	module_load_only pebs_guest
	QEMU_REST="$QEMU_REST -S"
	before()
	{
		case $1 in
		*"pmuext guests")
			start_vm db 0 precise
			start_vm web 1 working ;;
		*"perf stat -p"*)
			[ -n "${PID:-}" ] || { start_vm app 1 working; PID=$!; } ;;
		esac
	}
}

# A guest that spins is slow to emulate, so it runs only until its RAM is mapped.
scene_pinned()
{
	before()
	{
		case $1 in
		PID=*)
			kill -STOP "$(cat web.pid)" ;;
		*"pinned check"*)
			kill -CONT "$PID"
			await grep -q ' none$' "$PROCESSES"
			kill -STOP "$PID" ;;
		esac
	}
}

scene_trace()
{
	module_load_only intel_pt
	abridge_kallsyms
	tail -f /dev/null >/dev/null 2>&1 &
	PID=$!
}

scene_flight()
{
	module_load_only intel_pt
	export LD_LIBRARY_PATH=$IN
	cp $IN/console.log .
}

scene_smi()
{
	module_load_only freeze_smi
	abridge_kallsyms
	during_sleep "usleep 50000; $IN/smi_raise.sh 0:7:400 0:11:700 0:1:1500 1:4:300"
}

scene_iommu()
{
	module_load_only amd_iommu
	# shellcheck source=selftests/command/iommu_devices.sh
	. $IN/iommu_devices.sh
	fake_devices
	during_sleep "for _ in \$(seq \$1); do
		usleep 400000; $IN/iommu_dma.sh 0:0x81:1000:940:60; usleep 500000
	done"
}

install_module
script sudo 'exec "$@"'
cp program /root
cd /root
"scene_$1"

# shellcheck disable=SC3040 # busybox has it
set -o pipefail
number=0
while read -r command <&3; do
	result=$OUT/$((number += 1))
	case $command in
	qemu-system-*" ...") command="${command%...}$QEMU_REST" ;;
	esac
	echo "at $(cut -d ' ' -f 1 /proc/uptime) s: $command"
	before "$command"
	status=0
	eval "$command" >"$result.output" 2>&1 3<&- || status=$?
	echo $status >"$result.status"
done 3<$IN/commands
