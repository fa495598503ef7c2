# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Network interfaces and disks that the machine lacks, laid out as the kernel
# would, beneath PCI functions that it has.

TREE=/tmp/devices
PCI=$TREE/pci0000:00
VIRTUAL=$TREE/virtual
# Interface names may hold any byte but a slash, a colon and white space.
ODD_NAME=$(printf 'e*["\033\377')

# fake CLASS DIRECTORY...
fake()
{
	local class="$1" directory

	shift
	mkdir -p "$@"
	for directory; do
		: >"$directory/uevent"
		[ "$class" != partition ] || : >"$directory/partition"
	done
	[ "$class" = net ] || class=block
	ln -s "$@" "/sys/class/$class"
}

# stack_net UPPER LOWER...
stack_net()
{
	local upper="$VIRTUAL/net/$1" lower

	shift
	fake net "$upper"
	for lower; do
		ln -s "/sys/class/net/$lower" "$upper/lower_$lower"
	done
}

# stack_block UPPER LOWER...
stack_block()
{
	local upper="$VIRTUAL/block/$1" lower

	shift
	fake block "$upper"
	mkdir "$upper/slaves"
	for lower; do
		ln -s "/sys/class/block/$lower" "$upper/slaves"
	done
}

# node PATH MINOR NAME, with a major number that no driver has.
node()
{
	mknod "$1" b 60 "$2"
	ln -s "/sys/class/block/$3" "/sys/dev/block/60:$2"
}

fake_interfaces()
{
	fake net $PCI/0000:00:10.1/net/eth0 $PCI/0000:00:10.1/net/eth1 \
		$PCI/0000:00:01.0/0000:00:11.1/virtio0/net/eth2 \
		"$PCI/0000:00:10.1/net/$ODD_NAME" $PCI/0000:00:10.1/net/twin $VIRTUAL/net/lo
	: >/sys/class/net/bonding_masters
	stack_net bond0 eth0 eth1
	stack_net bond0.7 bond0
	stack_net bond1 eth0 eth2
	stack_net "$ODD_NAME.7" "$ODD_NAME"
}

fake_disks()
{
	local sda=$PCI/0000:00:10.1/ata1/host0/target0:0:0/0:0:0:0/block/sda
	local heads=$VIRTUAL/nvme-subsystem/nvme-subsys2

	fake block $sda $PCI/0000:00:11.1/virtio1/block/vda $PCI/0000:00:11.1/block/twin \
		$PCI/0000:00:11.1/nvme/nvme0/nvme0n1 $VIRTUAL/block/zram0 \
		$heads/nvme2n1 $PCI/0000:00:11.1/nvme/nvme2/nvme2c2n1 \
		$heads/nvme2n11 $PCI/0000:00:11.1/nvme/nvme2/nvme2c2n11 \
		$PCI/0000:00:10.1/nvme/nvme3/nvme2c3n11
	fake partition $sda/sda1 $sda/sda2 $heads/nvme2n1/nvme2n1p1
	stack_block md0 sda1 sda2
	stack_block dm-0 md0
	stack_block md1 sda1 nvme2n1p1
	fake partition $VIRTUAL/block/md0/md0p1

	mkdir -p /dev/mapper /dev/disk/by-id
	node /dev/sda1 1 sda1
	node /dev/dm-0 2 dm-0
	node /dev/twin 3 twin
	ln -s ../dm-0 /dev/mapper/vg-root
	ln -s ../../sda1 /dev/disk/by-id/ata-disk-part1
}

fake_devices()
{
	mount -t tmpfs none /sys/class
	mount -t tmpfs none /sys/dev/block
	mkdir /sys/class/net /sys/class/block
	fake_interfaces
	fake_disks
}

# The machine's PCI functions, and 00:11.1 again in another domain.
fake_second_domain()
{
	local functions

	functions=$(realpath /sys/bus/pci/devices/*)
	mkdir -p $TREE/pci0001:00/0001:00:11.1
	mount -t tmpfs none /sys/bus/pci/devices
	# shellcheck disable=SC2086
	ln -s $functions $TREE/pci0001:00/0001:00:11.1 /sys/bus/pci/devices
}
