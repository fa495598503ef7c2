// SPDX-License-Identifier: GPL-2.0
/* Does KVM keep the host's FREEZE_IN_SMM bit while a guest runs? */
#include <linux/kvm_host.h>

const size_t probe = offsetof(struct kvm_x86_ops, HOST_OWNED_DEBUGCTL);
