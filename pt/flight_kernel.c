// SPDX-License-Identifier: GPL-2.0
/* What a decoder has to know of the running kernel, to find its code in another boot. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/utsname.h>

#include "compat/crash.h"
#include "flight_kernel.h"

/* The header and the owner of an NT_GNU_BUILD_ID note of 20 bytes. */
#define BUILD_ID_NOTE	"\4\0\0\0\24\0\0\0\3\0\0\0GNU"

#define SYMBOL(function)	{ #function, (unsigned long)(function) }

/* _text is not exported. These are, and lie all over the kernel's code. */
static const struct pt_flight_symbol symbols[PT_FLIGHT_NR_SYMBOLS] = {
	SYMBOL(panic), SYMBOL(kfree), SYMBOL(fput), SYMBOL(schedule),
};

static char build_id[sizeof_field(struct pt_flight_dump, build_id)];

/* Serialises changes to the modules in @followed. A fault reads them without it. */
static DEFINE_MUTEX(modules_lock);
static struct pt_flight_dump *followed;

static void find_build_id(char *hex, const u8 *notes, ssize_t size)
{
	const ssize_t note_size = sizeof(BUILD_ID_NOTE) + PT_FLIGHT_BUILD_ID_SIZE;
	ssize_t at;

	for (at = 0; at + note_size <= size; at += sizeof(u32)) {
		if (!memcmp(notes + at, BUILD_ID_NOTE, sizeof(BUILD_ID_NOTE))) {
			bin2hex(hex, notes + at + sizeof(BUILD_ID_NOTE), PT_FLIGHT_BUILD_ID_SIZE);
			return;
		}
	}
}

/* The kernel exports its build ID only as a file. Without it, the symbols will do. */
void pt_flight_read_build_id(void)
{
	struct file *file = filp_open("/sys/kernel/notes", O_RDONLY, 0);
	loff_t position = 0;
	u8 *notes;

	if (IS_ERR(file))
		return;

	notes = kmalloc(PAGE_SIZE, GFP_KERNEL);
	if (notes)
		find_build_id(build_id, notes, kernel_read(file, notes, PAGE_SIZE, &position));
	kfree(notes);
	filp_close(file, NULL);
}

/* Over the symbols that /proc/kallsyms shows, so that a decoder can do the same. */
static u32 sum_offsets(const struct module *module, struct pmuext_text text)
{
	const struct mod_kallsyms *kallsyms = rcu_dereference_sched(module->kallsyms);
	unsigned int i;
	u32 sum = 0;

	for (i = 0; i < kallsyms->num_symtab; i++) {
		const Elf_Sym *symbol = &kallsyms->symtab[i];
		unsigned long offset = symbol->st_value - (unsigned long)text.base;

		if (offset < text.size && kallsyms->strtab[symbol->st_name])
			sum += offset;
	}
	return sum;
}

static void add_text(struct pt_flight_dump *dump, const struct module *module, bool init)
{
	struct pmuext_text text = pmuext_module_text(module, init);
	struct pt_flight_module *entry;

	if (!text.size || dump->nr_modules++ >= PT_FLIGHT_MAX_MODULES)
		return;

	entry = &dump->modules[dump->nr_modules - 1];
	scnprintf(entry->name, sizeof(entry->name), "%s%s", module->name, init ? ".init" : "");
	entry->base = (unsigned long)text.base;
	entry->size = text.size;
	entry->sum = sum_offsets(module, text);
}

/* The head of the list is not exported. It is the one entry that lies in no module. */
static const struct list_head *find_modules(void)
{
	const struct list_head *node = &THIS_MODULE->list;

	while ((unsigned long)node >= MODULES_VADDR)
		node = rcu_dereference_sched(list_next_rcu(node));
	return node;
}

/* The newest come first, and so are the last to be left out. */
static void describe_modules(struct pt_flight_dump *dump)
{
	const struct list_head *modules;
	const struct module *module;

	mutex_lock(&modules_lock);
	dump->nr_modules = 0;
	rcu_read_lock_sched();
	modules = find_modules();
	list_for_each_entry_rcu(module, modules, list) {
		if (module->state == MODULE_STATE_UNFORMED)
			continue;
		add_text(dump, module, false);
		if (module->state == MODULE_STATE_COMING)
			add_text(dump, module, true);
	}
	rcu_read_unlock_sched();
	mutex_unlock(&modules_lock);
}

/* One that has gone stays listed until the next comes, which alone could take its place. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_GOING)
		describe_modules(followed);
	return NOTIFY_DONE;
}

static struct notifier_block module_block = { .notifier_call = on_module };

void pt_flight_follow_kernel(struct pt_flight_dump *dump)
{
	strscpy(dump->release, init_utsname()->release, sizeof(dump->release));
	memcpy(dump->symbols, symbols, sizeof(symbols));
	memcpy(dump->build_id, build_id, sizeof(build_id));

	followed = dump;
	register_module_notifier(&module_block);
	describe_modules(dump);
}

void pt_flight_unfollow_kernel(void)
{
	unregister_module_notifier(&module_block);
}
