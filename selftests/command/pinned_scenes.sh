#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# pinned_scenes.sh DIRECTORY: run pmuext pinned on one mock /sys and /proc after
# another, and save what it says and writes, for pinned.sh to judge.
# shellcheck shell=dash
set -e
. ./scenes.sh

tree=$(mktemp -d)
trap 'rm -r "$tree"' EXIT

FEATURE=$tree$PMUEXT_SYSFS/pebs_guest
KVM=$tree/sys/module/kvm/parameters
KVM_INTEL=$tree/sys/module/kvm_intel
VMM=$tree/proc/100

# put FILE LINE...
put()
{
	mkdir -p "${1%/*}"
	(shift && printf '%s\n' "$@") >"$1"
}

cpu_model()
{
	put "$tree/proc/cpuinfo" 'vendor_id	: GenuineIntel' 'cpu family	: 6' "model		: $1" \
		'flags		: pebs vmx'
}

command_line()
{
	printf '%s\0' "$@" >"$VMM/cmdline"
}

# memory LOCKED PINNED HUGETLB: in kB, after more groups than fit in a page.
memory()
{
	put "$VMM/status" 'Name:	Tgid: 7' 'Tgid:	100' "Groups:	$(seq -s ' ' 2000)" \
		"VmLck:	$1 kB" "VmPin:	$2 kB" "HugetlbPages:	$3 kB"
}

# processes LINE...
processes()
{
	put "$FEATURE/pinned/processes" "$@"
}

# A Skylake server on which process 100, with thread 101, meets every precondition.
reset()
{
	refusal=0
	rm -rf "${tree:?}"/*
	cpu_model 85
	put "$tree/sys/kernel/btf/vmlinux"
	put "$FEATURE/status" active
	processes '7 1 512 512 0 0 unlocked' '100 1 4096 0 2 3 none'
	touch "$FEATURE/pinned/allow" "$FEATURE/pinned/deny"
	put "$KVM/enable_pmu" Y
	put "$KVM/tdp_mmu" Y
	put "$KVM_INTEL/parameters/ept" Y

	mkdir -p "$VMM/fd"
	ln -s anon_inode:kvm-vm "$VMM/fd/3"
	ln -s anon_inode:kvm-vcpu:0 "$VMM/fd/4"
	ln -s anon_inode:kvm-vcpu:1 "$VMM/fd/5"
	command_line /usr/bin/qemu-system-x86_64 -name web -cpu host,migratable=no
	memory 5000 0 0
	put "$tree/proc/101/status" 'Tgid:	100'
}

# pinned SCENE ARGUMENT...
pinned()
{
	local scene="$1"

	shift
	capture "$scene" ./mock_tree "$tree" $refusal pmuext pinned "$@"
}

# change SCENE ARGUMENT...: also saves what reached the module.
change()
{
	pinned "$@"
	(cd "$FEATURE/pinned" && grep . allow deny) >"$out/$1.written" 2>/dev/null || true
	reset
}

# check SCENE
check()
{
	pinned "$1" check --json 100
	pinned "$1_text" check 100
	reset
}

# check_after SCENE COMMAND...
check_after()
{
	(shift && "$@")
	check "$1"
}

play_permissions()
{
	change allow allow 100
	change deny deny 100
	change thread allow 101
	change padded ALLOW "$(printf ' 0100\r')"
	change two allow 100 101
	change json --json allow 100
	change suffix allow 100x
	for error in 1 3 19 22 28; do
		refusal=$error
		change "errno_$error" allow 100
	done
	put "$FEATURE/status" 'unsupported: cannot hook f: a livepatch or another tracer redirects it'
	refusal=95
	change errno_95 allow 100
	chmod 0 "$FEATURE/pinned/deny"
	change deny_user deny 100
	put "$FEATURE/status" 'off: reload kvm_intel, so that KVM offers guests PEBS'
	change allow_early allow 100
}

play_lists()
{
	processes '7 0 0 0 0 0 waiting' '100 2 4096 1024 0 5 unlocked,later 9 extra'
	command_line qemu -name "$(printf 'a"\033[2J\n\377')"
	pinned list --json
	pinned list_text list
	pinned default
	check hostile
	: >"$FEATURE/pinned/processes"
	pinned empty list --json
	pinned empty_text
	processes '100 1 4096'
	pinned damaged
	chmod 0 "$FEATURE/pinned/processes" "$VMM/fd"
	pinned list_user
	pinned user check 100 --json
	chmod 700 "$VMM/fd"
	reset
}

# without_files SCENE STATUS CPU-MODEL: an empty status means no module.
without_files()
{
	rm -r "$FEATURE/pinned"
	put "$FEATURE/status" "$2"
	[ -n "$2" ] || rm -r "${FEATURE%/*}"
	cpu_model "$3"
	pinned "$1_allow" allow 100
	pinned "$1_deny" deny 100
	pinned "$1_list" --json
	check "$1"
}

play_hosts()
{
	without_files icelake active 106
	without_files old_module active 85
	without_files unloaded '' 85
	without_files off 'unsupported: this CPU needs pinned_guest_pebs=1' 85
	check_after reload put "$FEATURE/status" 'off: reload kvm_intel, so that KVM offers guests PEBS'
	check_after clash put "$FEATURE/status" \
		'unsupported: cannot hook f: a livepatch or another tracer redirects it'
	check_after no_kvm rm -r "$KVM_INTEL"
	check_after no_pmu put "$KVM/enable_pmu" N
	processes '100 0 0 0 0 0 waiting'
	check_after no_ept put "$KVM_INTEL/parameters/ept" N
	processes '100 0 0 0 0 0 waiting'
	check_after no_tdp_mmu put "$KVM/tdp_mmu" N
}

# settings NUMA-BALANCING KSM COMPACTION NX-HUGE-PAGES
settings()
{
	put "$tree/proc/sys/kernel/numa_balancing" "$1"
	put "$tree/sys/kernel/mm/ksm/run" "$2"
	put "$tree/proc/sys/vm/compact_unevictable_allowed" "$3"
	put "$KVM/nx_huge_pages" "$4"
}

play_settings()
{
	check_after restless settings 2 1 1 Y
	check_after calm settings 0 2 0 never
	command_line qemu -machine q35,mem-merge=off -machine usb=off -cpu host,migratable=no
	check_after unmerged settings 0 1 0 N
}

# stranger SCENE LOCKED PINNED HUGETLB
stranger()
{
	processes '1000 1 4096 0 1 0 none'
	check_after "$1" memory "$2" "$3" "$4"
}

play_guests()
{
	pinned by_thread check --json 101
	pinned gone check 102
	check ready
	check_after unlocked processes '100 1 4096 4096 0 0 unlocked,unmapped'
	check_after partly processes '100 1 4096 1024 0 0 unlocked'
	check_after unmapped processes '100 1 4096 0 0 0 unmapped'
	check_after stuck processes '100 1 4096 0 0 0 unmapped,stuck'
	check_after nested processes '100 1 4096 0 0 0 nested'
	check_after logged processes '100 1 4096 0 0 1 logged'
	check_after mmu processes '100 1 4096 0 0 0 mmu'
	check_after waiting processes '100 0 0 0 0 0 waiting'
	stranger stranger 0 0 0
	stranger stranger_locked 5000 0 0
	stranger stranger_pinned 0 64 2048
	check_after no_vm rm "$VMM"/fd/*

	check_after libvirt command_line /usr/bin/kvm -cpu qemu64 --cpu host,migratable=off,pmu=on
	check_after migratable command_line qemu-kvm -cpu host
	check_after named_model command_line qemu-kvm -cpu Skylake-Server,migratable=no
	check_after default_model command_line qemu-kvm
	check_after pmu_off command_line qemu-kvm -cpu host,migratable=no,-pmu
	check_after other_vmm command_line /opt/qemu/crosvm -cpu 2
}

reset
play_permissions
play_lists
play_hosts
play_settings
play_guests
