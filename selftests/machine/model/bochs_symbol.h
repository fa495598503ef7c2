/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and redirecting the emulator's functions. */
#ifndef MODEL_BOCHS_SYMBOL_H
#define MODEL_BOCHS_SYMBOL_H

#include "types.h"

/* These end the program, naming the package, if the emulator differs. */
__noreturn void bochs_mismatch(const char *what);
void *bochs_symbol(const char *name);
void bochs_replace(const char *name, void *replacement);
/* Returns the method that @replacement displaces. */
void *bochs_replace_virtual(const char *vtable, const char *name,
			    void *replacement);

#endif /* MODEL_BOCHS_SYMBOL_H */
