# SPDX-License-Identifier: GPL-2.0

# "make clean" reads no configuration.  dkms.conf has the same conditions.
ifdef CONFIG_MODULES
lacking := $(if $(filter 2.% 3.% 4.% 5.% 6.0,$(VERSION).$(PATCHLEVEL)),Linux 6.1 or later)
lacking += $(foreach option,X86_64 PERF_EVENTS DYNAMIC_FTRACE_WITH_ARGS,\
	$(if $(CONFIG_$(option)),,CONFIG_$(option)))
ifneq ($(strip $(lacking)),)
$(error pmuext cannot be built for $(KERNELRELEASE): it needs $(strip $(lacking)))
endif
endif

obj-m := pmuext.o

pmuext-y := pmu_core.o deferred.o numbered_events.o
pmuext-y += compat/btf.o compat/btf_file.o compat/hook.o compat/kvm_mmu.o compat/kvm_pmu.o
pmuext-y += compat/layout.o compat/perf_aux.o compat/perf_context.o compat/x86_perf.o
pmuext-y += pebs_guest.o
pmuext-y += pebs/dedicate.o pebs/entry.o pebs/exit.o pebs/kvm.o pebs/mediated.o
pmuext-y += pebs/placement.o pebs/plan.o pebs/revive.o pebs/stats.o
pmuext-y += $(addprefix pebs/pinned/,ept.o fill.o guard.o hooks.o offer.o permit.o)
pmuext-y += $(addprefix pebs/pinned/,pinned.o pmi.o step.o survey.o switch.o sysfs.o vm.o)
pmuext-y += intel_pt.o
pmuext-y += pt/buffer.o pt/caps.o pt/claim.o pt/config.o pt/cpus.o pt/filter.o
pmuext-y += pt/guard.o pt/hooks.o pt/probe.o pt/sysfs.o
pmuext-y += pt/topa.o pt/trace.o
pmuext-y += pt/cr3.o pt/lossless.o pt/terms.o pt/wait.o
pmuext-y += pt/flight.o $(addprefix pt/flight_,fault.o format.o kernel.o ring.o)
pmuext-y += freeze_smi.o
pmuext-y += smi/counters.o smi/hardware.o smi/hold.o smi/knob.o smi/meter.o
pmuext-y += smi/reading.o smi/report.o smi/sysfs.o smi/tap.o smi/window.o
pmuext-y += amd_iommu_pmu.o
pmuext-y += iommu/backing.o iommu/config.o iommu/direct.o iommu/hardware.o
pmuext-y += iommu/ivrs.o iommu/meter.o iommu/owner.o iommu/shared.o iommu/sysfs.o

ccflags-y := -I$(src)/include -I$(src) -I$(obj)

# Compile probes: HAVE_NAME is defined if compat/probes/name.c compiles.
# Warnings are off, so a probe has to fail with a real error.
probes := $(sort $(wildcard $(src)/compat/probes/*.c))

# RESTRICTED_NAME is defined unless one of these is exported to every module.  A kernel
# that keeps one for KVM does not export it at all if KVM is not a module.
restrictable := kvm_make_all_cpus_request kvm_mmu_page_fault kvm_pmu_cap task_work_add \
	perf_get_x86_pmu_capability perf_guest_get_msrs
list_restricted = awk '$$5 !~ /^module:/ { open[$$2] } END {			\
	for (i = split("$(restrictable)", names); i; i--)			\
		if (!(names[i] in open))					\
			print "\043define RESTRICTED_" toupper(names[i]) }'	\
	$(objtree)/Module.symvers

quiet_cmd_probe = PROBE   $@
      cmd_probe = for probe in $(probes); do				\
	if $(CC) $(c_flags) -w -fsyntax-only $$probe 2>/dev/null; then	\
		printf '\043define HAVE_%s\n'				\
			$$(basename $$probe .c | tr a-z A-Z);		\
	fi;								\
done > $@; $(list_restricted) >> $@; rm -f $(depfile)

$(obj)/probes.h: $(probes) $(objtree)/include/generated/utsrelease.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(pmuext-y)): $(obj)/probes.h

targets += probes.h
