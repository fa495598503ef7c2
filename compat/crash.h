/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels for the flight recorder. */
#ifndef PMUEXT_CRASH_H
#define PMUEXT_CRASH_H

#include <linux/base64.h>
#include <linux/module.h>

#include "probes.h"

#ifdef HAVE_HEX_HEADER
#include <linux/hex.h>
#endif

/* The functions beside panic() that begin a panic, for pmuext_hook.others. */
#ifdef HAVE_VPANIC
#define PMUEXT_OTHER_PANICS	{ "vpanic", NULL }
#else
#define PMUEXT_OTHER_PANICS	{ NULL }
#endif

#ifdef HAVE_BASE64_VARIANT
#define base64_encode(data, size, text)	base64_encode(data, size, text, true, BASE64_STD)
#endif

struct pmuext_text {
	const void *base;
	unsigned int size;
};

/* A module's code, or with @init the part that is freed once it has started. */
static inline struct pmuext_text pmuext_module_text(const struct module *module, bool init)
{
#ifdef HAVE_MODULE_MEMORY
	const struct module_memory *memory = &module->mem[init ? MOD_INIT_TEXT : MOD_TEXT];

	return (struct pmuext_text){ memory->base, memory->size };
#else
	const struct module_layout *layout = init ? &module->init_layout : &module->core_layout;

	return (struct pmuext_text){ layout->base, layout->text_size };
#endif
}

#endif /* PMUEXT_CRASH_H */
