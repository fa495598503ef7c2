// SPDX-License-Identifier: GPL-2.0
#include <asm/processor-flags.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "vm.h"

#define PML4_ADDRESS		0x1000
#define PDPT_ADDRESS		0x2000
#define PD_ADDRESS		0x3000
#define GDT_ADDRESS		0x4000
#define IDT_ADDRESS		0x5000
#define CODE_ADDRESS		0x6000
/* Each vCPU has a page for its mailbox, one for its stack, and its buffer. */
#define VCPU_AREAS		0x10000
#define VCPU_AREA_SIZE		(2 * GUEST_PAGE_SIZE + VCPU_BUFFER_SIZE)

/* Already accessed and dirty, as the DS area's mappings must be. */
#define PTE_TABLE		0x23
#define PTE_LARGE_PAGE		0xe3

#define CODE_SELECTOR		0x08
#define DATA_SELECTOR		0x10
#define CODE_DESCRIPTOR		0x00af9b000000ffffULL
#define DATA_DESCRIPTOR		0x00cf93000000ffffULL
#define INTERRUPT_GATE		(0x8eULL << 40)
#define NMI_VECTOR		2

#define EFER_LONG_MODE		0x500
#define APIC_BASE_X2APIC	0xc00
#define APIC_SOFTWARE_ENABLE	0x1ff
#define MISC_PEBS_UNAVAILABLE	(1ULL << 12)
#define PERF_CAP_LBR_FORMAT	0x03fULL
#define PERF_CAP_PEBS_FORMAT	0xf00ULL

#define MAX_CPUID_ENTRIES	256

#define kvm_ioctl(fd, request, arg) \
	checked_ioctl(fd, request, (unsigned long)(arg), #request)

union one_msr {
	struct kvm_msrs list;
	char space[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
};

static int checked_ioctl(int fd, unsigned long request, unsigned long arg,
			 const char *name)
{
	int ret;

	do {
		ret = ioctl(fd, request, arg);
	} while (ret < 0 && errno == EINTR);
	if (ret < 0)
		ktap_bail("%s: %m", name);
	return ret;
}

static void *map(size_t size, int flags, int fd)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (memory == MAP_FAILED)
		ktap_bail("mmap: %m");
	return memory;
}

char *vm_map_memory(size_t size)
{
	char *room = map(size + VM_MEMORY_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	size_t before = -(uintptr_t)room % VM_MEMORY_SIZE;
	char *memory = room + before;

	if (before)
		munmap(room, before);
	munmap(memory + size, VM_MEMORY_SIZE - before);
	/* EPT then gains one small page at a time, when the guest uses it. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

/* On /dev/kvm itself, this gives what KVM can offer a guest. */
static uint64_t get_msr(int fd, uint32_t index)
{
	union one_msr msr = { .list.nmsrs = 1 };

	msr.list.entries[0] = (struct kvm_msr_entry){ .index = index };
	if (kvm_ioctl(fd, KVM_GET_MSRS, &msr) != 1)
		ktap_bail("KVM has no MSR %#x", index);
	return msr.list.entries[0].data;
}

static void set_msr(int fd, uint32_t index, uint64_t data)
{
	union one_msr msr = { .list.nmsrs = 1 };

	msr.list.entries[0] = (struct kvm_msr_entry){
		.index = index,
		.data = data,
	};
	if (kvm_ioctl(fd, KVM_SET_MSRS, &msr) != 1)
		ktap_bail("KVM refuses %#lx for MSR %#x", data, index);
}

uint64_t guest_address(const char *label)
{
	return CODE_ADDRESS + (label - guest_code_start);
}

void vm_map_large_page(struct vm *vm, uint64_t address)
{
	uint64_t *directory = (uint64_t *)(vm->memory + PD_ADDRESS);

	directory[address / VM_MEMORY_SIZE] = address | PTE_LARGE_PAGE;
}

static void write_tables(struct vm *vm)
{
	uint64_t *gdt = (uint64_t *)(vm->memory + GDT_ADDRESS);
	uint64_t *idt = (uint64_t *)(vm->memory + IDT_ADDRESS);

	*(uint64_t *)(vm->memory + PML4_ADDRESS) = PDPT_ADDRESS | PTE_TABLE;
	*(uint64_t *)(vm->memory + PDPT_ADDRESS) = PD_ADDRESS | PTE_TABLE;
	vm_map_large_page(vm, 0);

	gdt[CODE_SELECTOR / 8] = CODE_DESCRIPTOR;
	gdt[DATA_SELECTOR / 8] = DATA_DESCRIPTOR;

	/* The code is below 64 KiB.  Any other vector shuts the guest down. */
	idt[2 * NMI_VECTOR] = INTERRUPT_GATE | CODE_SELECTOR << 16 |
			      guest_address(guest_nmi);
}

static void add_memory(struct vm *vm)
{
	struct kvm_userspace_memory_region region = {
		.memory_size = VM_MEMORY_SIZE,
	};

	vm->memory = vm_map_memory(VM_MEMORY_SIZE);
	region.userspace_addr = (uintptr_t)vm->memory;
	kvm_ioctl(vm->fd, KVM_SET_USER_MEMORY_REGION, &region);

	write_tables(vm);
	memcpy(vm->memory + CODE_ADDRESS, guest_code_start,
	       guest_code_end - guest_code_start);
}

/* KVM allows PEBS only with the host's CPU model and record format. */
static void offer_host_pmu(struct vcpu *vcpu, int kvm)
{
	union {
		struct kvm_cpuid2 list;
		char space[sizeof(struct kvm_cpuid2) +
			   MAX_CPUID_ENTRIES * sizeof(struct kvm_cpuid_entry2)];
	} cpuid = { .list.nent = MAX_CPUID_ENTRIES };

	kvm_ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &cpuid);
	kvm_ioctl(vcpu->fd, KVM_SET_CPUID2, &cpuid);
	set_msr(vcpu->fd, MSR_PERF_CAPABILITIES,
		get_msr(kvm, MSR_PERF_CAPABILITIES) & ~PERF_CAP_LBR_FORMAT);
	set_msr(vcpu->fd, MSR_MISC_ENABLE,
		get_msr(vcpu->fd, MSR_MISC_ENABLE) & ~MISC_PEBS_UNAVAILABLE);
}

static void enter_long_mode(struct vcpu *vcpu)
{
	const struct kvm_mp_state runnable = { KVM_MP_STATE_RUNNABLE };
	struct kvm_sregs sregs;

	kvm_ioctl(vcpu->fd, KVM_GET_SREGS, &sregs);
	sregs.cs = (struct kvm_segment){
		.selector = CODE_SELECTOR, .limit = ~0U, .type = 0xb,
		.present = 1, .s = 1, .l = 1, .g = 1,
	};
	sregs.ss = (struct kvm_segment){
		.selector = DATA_SELECTOR, .limit = ~0U, .type = 0x3,
		.present = 1, .s = 1, .db = 1, .g = 1,
	};
	sregs.ds = sregs.ss;
	sregs.es = sregs.ss;
	sregs.gdt.base = GDT_ADDRESS;
	sregs.gdt.limit = GUEST_PAGE_SIZE - 1;
	sregs.idt.base = IDT_ADDRESS;
	sregs.idt.limit = GUEST_PAGE_SIZE - 1;
	sregs.cr0 = X86_CR0_PE | X86_CR0_ET | X86_CR0_NE | X86_CR0_PG;
	sregs.cr3 = PML4_ADDRESS;
	sregs.cr4 = X86_CR4_PAE;
	sregs.efer = EFER_LONG_MODE;
	sregs.apic_base |= APIC_BASE_X2APIC;
	kvm_ioctl(vcpu->fd, KVM_SET_SREGS, &sregs);
	kvm_ioctl(vcpu->fd, KVM_SET_MP_STATE, &runnable);
}

static void add_vcpu(struct vm *vm, int kvm)
{
	unsigned int id = vm->nr_vcpus++;
	struct vcpu *vcpu = &vm->vcpus[id];

	vcpu->vm = vm;
	vcpu->fd = kvm_ioctl(vm->fd, KVM_CREATE_VCPU, id);
	vcpu->run = map(vm->run_size, MAP_SHARED, vcpu->fd);
	vcpu->mailbox_address = VCPU_AREAS + id * VCPU_AREA_SIZE;
	vcpu->stack_top = vcpu->mailbox_address + 2 * GUEST_PAGE_SIZE;
	vcpu->buffer = vcpu->stack_top;
	vcpu->mailbox = (void *)(vm->memory + vcpu->mailbox_address);
	vcpu->mailbox->keep_going = UINT64_MAX;

	offer_host_pmu(vcpu, kvm);
	enter_long_mode(vcpu);
	vcpu_call(vcpu, guest_touch, vcpu->mailbox_address, 0);
	vcpu_wrmsr(vcpu, MSR_X2APIC_SPURIOUS, APIC_SOFTWARE_ENABLE);
	vcpu_wrmsr(vcpu, MSR_X2APIC_LVTPC, LVT_NMI);
	/* Kernels differ in its value at reset. */
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0);
}

static int open_kvm(bool needs_pebs)
{
	int kvm;

	module_require("kvm_intel");
	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	if (kvm < 0)
		ktap_bail("/dev/kvm: %m");
	if (needs_pebs && !(get_msr(kvm, MSR_PERF_CAPABILITIES) & PERF_CAP_PEBS_FORMAT)) {
		close(kvm);
		ktap_skip_all("KVM offers no PEBS on this CPU");
	}
	return kvm;
}

static struct vm *create(unsigned int nr_vcpus, bool needs_pebs)
{
	/* Local APICs in the kernel, to deliver PMIs, and no other device. */
	const struct kvm_enable_cap apics = { .cap = KVM_CAP_SPLIT_IRQCHIP };
	struct vm *vm = calloc(1, sizeof(*vm));
	int kvm = open_kvm(needs_pebs);

	if (!vm || nr_vcpus > VM_MAX_VCPUS)
		ktap_bail("no room for a VM of %u vCPUs", nr_vcpus);
	vm->fd = kvm_ioctl(kvm, KVM_CREATE_VM, 0);
	vm->run_size = kvm_ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0);
	kvm_ioctl(vm->fd, KVM_ENABLE_CAP, &apics);
	add_memory(vm);
	while (vm->nr_vcpus < nr_vcpus)
		add_vcpu(vm, kvm);
	close(kvm);
	return vm;
}

struct vm *vm_create(unsigned int nr_vcpus)
{
	return create(nr_vcpus, true);
}

struct vm *vm_create_counting(unsigned int nr_vcpus)
{
	return create(nr_vcpus, false);
}

void vm_destroy(struct vm *vm)
{
	for (unsigned int i = 0; i < vm->nr_vcpus; i++) {
		munmap(vm->vcpus[i].run, vm->run_size);
		close(vm->vcpus[i].fd);
	}
	close(vm->fd);
	munmap(vm->memory, VM_MEMORY_SIZE);
	free(vm);
}

void vm_deny_event(struct vm *vm, uint16_t event)
{
	union {
		struct kvm_pmu_event_filter filter;
		char space[sizeof(struct kvm_pmu_event_filter) + sizeof(__u64)];
	} deny = { .filter = { .action = KVM_PMU_EVENT_DENY, .nevents = 1 } };

	deny.filter.events[0] = event;
	kvm_ioctl(vm->fd, KVM_SET_PMU_EVENT_FILTER, &deny);
}

bool vcpu_try_call(struct vcpu *vcpu, const char *routine, uint64_t rdi, uint64_t rsi)
{
	struct kvm_regs regs = {
		.rip = guest_address(routine),
		.rsp = vcpu->stack_top,
		/* With IF clear, Bochs would hold back the host's interrupts. */
		.rflags = X86_EFLAGS_FIXED | X86_EFLAGS_IF,
		.rdi = rdi,
		.rsi = rsi,
		.r15 = vcpu->mailbox_address,
	};

	kvm_ioctl(vcpu->fd, KVM_SET_REGS, &regs);
	kvm_ioctl(vcpu->fd, KVM_RUN, 0);
	return vcpu->run->exit_reason == KVM_EXIT_IO && vcpu->run->io.port == GUEST_RETURN_PORT;
}

void vcpu_call(struct vcpu *vcpu, const char *routine, uint64_t rdi,
	       uint64_t rsi)
{
	struct kvm_regs regs;

	if (vcpu_try_call(vcpu, routine, rdi, rsi))
		return;

	kvm_ioctl(vcpu->fd, KVM_GET_REGS, &regs);
	ktap_bail("KVM exit %u at %#llx, in guest routine %#lx(%#lx, %#lx)",
		  vcpu->run->exit_reason, regs.rip, guest_address(routine), rdi,
		  rsi);
}

uint64_t vcpu_get_msr(struct vcpu *vcpu, uint32_t msr)
{
	return get_msr(vcpu->fd, msr);
}

struct thread_start {
	struct vcpu *vcpu;
	uint64_t global_ctrl;
	sem_t done;
};

static void *vcpu_thread(void *arg)
{
	struct thread_start *start = arg;
	struct vcpu *vcpu = start->vcpu;

	vcpu->tid = gettid();
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, start->global_ctrl);
	sem_post(&start->done);
	vcpu_call(vcpu, guest_workload, UINT64_MAX, 0);
	vcpu_wrmsr(vcpu, MSR_GLOBAL_CTRL, 0);
	return NULL;
}

void vcpu_start_thread(struct vcpu *vcpu, uint64_t global_ctrl)
{
	struct thread_start start = {
		.vcpu = vcpu,
		.global_ctrl = global_ctrl,
	};

	sem_init(&start.done, 0, 0);
	errno = pthread_create(&vcpu->thread, NULL, vcpu_thread, &start);
	if (errno)
		ktap_bail("starting a vCPU thread: %m");
	sem_wait(&start.done);
	sem_destroy(&start.done);
}

void vcpu_stop_thread(struct vcpu *vcpu)
{
	__atomic_store_n(&vcpu->mailbox->keep_going, 0, __ATOMIC_RELAXED);
	pthread_join(vcpu->thread, NULL);
	vcpu->mailbox->keep_going = UINT64_MAX;
}
