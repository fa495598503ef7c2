#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# iommu_scenes.sh DIRECTORY SCENES: run pmuext iommu in one situation after
# another, and save what it says, for iommu.sh to judge.
# shellcheck shell=dash disable=SC2016
set -e
. ./scenes.sh
. ./iommu_devices.sh

PMUS=/sys/bus/event_source/devices
PTE_HIT=6
TICKS_PER_100_US=20000
# For 00:11.1, and then for its neighbour and for its ID on the other IOMMU.
TRAFFIC='1:0x89:1000:600:200 1:0x88:1:2:4 0:0x89:10:20:40'

# with_text FILE TEXT COMMAND...: while the file seems to hold this text.
with_text()
{
	local file="$1"

	printf '%s\n' "$2" >/tmp/text
	shift 2
	mount -o bind /tmp/text "$file"
	"$@"
	umount "$file"
}

# with_reason NAME REASON
with_reason()
{
	with_text $PMUEXT_SYSFS/amd_iommu/status "unsupported: $2" advice "$1_advice"
}

# both NAME ARGUMENT...
both()
{
	local name="$1"

	shift
	capture "$name" pmuext iommu --json "$@"
	capture "${name}_text" pmuext iommu "$@"
}

# while_busy COMMAND...: while another pmuext wants all three counters of IOMMU 1.
while_busy()
{
	mkfifo /tmp/ready
	pmuext iommu 00:11.1 -- sh -c 'echo >/tmp/ready; exec sleep 60' >/dev/null &
	read -r _ </tmp/ready
	rm /tmp/ready
	"$@"
	kill $!
	wait $! 2>/dev/null || true
}

# take_turns IOMMU DEVID DEVICE: with a hit every 100 us.
take_turns()
{
	machine set iommu.select "$1"
	machine set dma.device "$2"
	machine set dma.source $PTE_HIT
	machine set dma.period $TICKS_PER_100_US
	both turns "$3" -- usleep 200000
	machine set dma.period 0
}

counting()
{
	both list
	# shellcheck disable=SC2086
	both counts 00:11.1 -- ./iommu_dma.sh $TRAFFIC
	both id_0 00:00.0 -- ./iommu_dma.sh 0:0:7:0:0 0:0x80:100:0:0

	machine set iommu.select 1
	machine set iommu.dead 1
	both dead 00:11.1 -- ./iommu_dma.sh 1:0x89:1000:600:200
	machine set iommu.dead 0
}

as_a_command()
{
	capture exited pmuext iommu 00:11.1 -- sh -c 'echo ran; exit 42'
	capture killed pmuext iommu 00:11.1 --json -- sh -c 'kill $PPID; exec sleep 5'
	capture missing pmuext iommu 00:11.1 -- no-such-command
	capture nobody su -s /bin/sh nobody -c \
		"$(command -v pmuext) iommu 00:11.1 && $(command -v pmuext) iommu 00:11.1 -- echo ran"
}

play_shared()
{
	module_load_only amd_iommu
	counting
	while_busy capture busy pmuext iommu 00:11.1 -- echo ran
	capture rejection cat $PMUEXT_SYSFS/amd_iommu/last_rejection
	as_a_command
	module_unload
}

play_states()
{
	capture unloaded pmuext iommu 00:11.1 -- echo ran
	advice unloaded_advice
	module_load_only none
	capture off pmuext iommu
	module_unload

	module_load_only amd_iommu
	advice working_advice
	mount -t tmpfs none /sys/class/iommu
	mkdir /sys/class/iommu/ivhd0 /sys/class/iommu/ivhd2
	advice missing_advice
	umount /sys/class/iommu
	module_unload

	machine set iommu.select 0
	machine set iommu.banks 0
	machine set iommu.select 1
	machine set iommu.banks 0
	module_load_only amd_iommu
	capture unsupported pmuext iommu
	advice no_counters_advice
	with_reason damaged 'the IVRS table is damaged at offset 48: a block has no length'
	with_reason wrong 'IOMMU 1: its PCI function disagrees with the IVRS table'
	with_reason off 'IOMMU 1: the kernel has not turned it on'
	with_reason other 'IOMMU 1: its registers cannot be mapped'
}

play_direct()
{
	module_load_only amd_iommu
	counting
}

play_turns()
{
	module_load_only amd_iommu
	while_busy take_turns 1 0x89 00:11.1
	module_unload
}

play_perf()
{
	module_load_only amd_iommu
	capture perf perf stat -a -x ';' -e "$(pmuext iommu 00:11.1)" \
		-e "$(pmuext iommu 00:00.0)" -- ./iommu_dma.sh 1:0x89:1000:0:0 1:0x88:1:0:0 \
		0:0:7:0:0 0:0x80:100:0:0
}

play_one_counter_shared()
{
	module_load_only amd_iommu
	capture busy pmuext iommu 00:13.1 -- echo ran
	capture rejection cat $PMUEXT_SYSFS/amd_iommu/last_rejection
}

play_one_counter_direct()
{
	module_load_only amd_iommu
	take_turns 3 0x99 00:13.1
}

# lookup NAME...: a line for each, with the exit status and all that was said.
lookup()
{
	local name said

	for name; do
		said=$(pmuext iommu "$name" 2>&1) && echo "0 $said" || echo "$? $said"
	done
}

play_names()
{
	module_load_only amd_iommu
	both sharing 00:10.2
	fake_devices
	capture first lookup 0000:00:10.1 00:10.1 0:0:10.1 00000000:00:10.1 \
		"$(printf ' 00:10.1\r\n\t')" /sys/bus/pci/devices/0000:00:10.1 eth0 'eth0
' "$ODD_NAME.7" bond0 bond0.7 /sys/class/net/twin sda sda2 /dev/sda1 \
		/dev/disk/by-id/ata-disk-part1 md0p1 dm-0 vg-root /dev/mapper/vg-root
	capture second lookup eth2 vda nvme0n1 nvme2n1 nvme2n1p1 /dev/twin
	capture refused lookup bond1 md1 nvme2n11 twin lo zram0 /dev/null 00:0F.0 \
		00:1f.7 0001:00:10.1 00:10.8 00:10.1x bonding_masters .. '' /tmp /dev/sdz \
		"$ODD_NAME$ODD_NAME"
	fake_second_domain
	capture domains lookup 00:11.1 0000:00:11.1 00:10.1 1:00:11.1

	with_text $PMUS/amdvi_1/mode "$ODD_NAME" both odd
	with_text $PMUS/amdvi_1/devices \
		"$(yes 0000:41:00.0 0x4100 | head -n300; echo 0000:00:11.1 0x1234)" \
		capture many lookup 0000:00:11.1 00:11.0
}

"play_$2"
