// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bochs_symbol.h"

#define BOCHS_PACKAGE "bochs 2.7+dfsg-4+deb12u1"

void bochs_mismatch(const char *what)
{
	errx(EXIT_FAILURE, "the emulator has no %s: the model needs Debian's %s",
	     what, BOCHS_PACKAGE);
}

void *bochs_symbol(const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	if (!address)
		bochs_mismatch(name);
	return address;
}

static void overwrite(void *to, const void *from, size_t size)
{
	uintptr_t page = (uintptr_t)to & ~(PAGE_SIZE - 1);

	if (mprotect((void *)page, (uintptr_t)to + size - page,
		     PROT_READ | PROT_WRITE | PROT_EXEC))
		err(EXIT_FAILURE, "cannot patch the emulator");
	memcpy(to, from, size);
}

/* Functions start 16 bytes apart, so even an empty one has room for the jump. */
void bochs_replace(const char *name, void *replacement)
{
	/* jmp *0(%rip), and then its target */
	u8 jump[14] = { 0xff, 0x25 };

	memcpy(jump + 6, &replacement, sizeof(replacement));
	overwrite(bochs_symbol(name), jump, sizeof(jump));
}

void *bochs_replace_virtual(const char *vtable, const char *name,
			    void *replacement)
{
	void **slots = bochs_symbol(vtable), *original = bochs_symbol(name);
	Elf64_Sym *symbol;
	Dl_info info;

	dladdr1(slots, &info, (void **)&symbol, RTLD_DL_SYMENT);
	for (size_t i = 0; i < symbol->st_size / sizeof(*slots); i++) {
		if (slots[i] == original) {
			overwrite(&slots[i], &replacement, sizeof(replacement));
			return original;
		}
	}
	bochs_mismatch(name);
}
