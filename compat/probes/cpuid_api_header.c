// SPDX-License-Identifier: GPL-2.0
/* Is CPUID in a header of its own, which others no longer include? */
#include <linux/kernel.h>
#include <asm/cpuid/api.h>
