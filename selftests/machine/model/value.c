// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../call.h"
#include "job.h"
#include "value.h"

extern const struct value __start_model_values[], __stop_model_values[];

static const struct value *find(const char *name)
{
	const struct value *value;

	for_each_row(value, model_values) {
		if (!strcmp(value->name, name))
			return value;
	}
	return NULL;
}

static u64 *storage(const struct value *value, int cpu)
{
	return value->global ?: (void *)&cpus[cpu] + value->offset;
}

/* A mask of CPUs, empty if there is no such CPU. */
static u64 select_cpus(const struct value *value, int cpu)
{
	if (cpu < MACHINE_ALL_CPUS || cpu >= nr_cpus)
		return 0;
	if (value->global || value->once)
		return BIT(0);
	return cpu == MACHINE_ALL_CPUS ? BIT(nr_cpus) - 1 : BIT(cpu);
}

int value_get(const char *name, int cpu, u64 *result)
{
	const struct value *value = find(name);
	int i;

	if (!value)
		return -ENOENT;
	if (!select_cpus(value, cpu))
		return -ENODEV;
	if (value->set && !value->get)
		return -EPERM;

	*result = 0;
	for_each_bit(i, select_cpus(value, cpu))
		*result += value->get ? value->get(&cpus[i], value->offset) :
					*storage(value, i);
	return 0;
}

int value_set(const char *name, int cpu, u64 number)
{
	const struct value *value = find(name);
	int i, err = 0;

	if (!value)
		return -ENOENT;
	if (!select_cpus(value, cpu))
		return -ENODEV;
	if (!value->set && !value->writable)
		return -EPERM;

	for_each_bit(i, select_cpus(value, cpu)) {
		if (value->set)
			err = err ?: value->set(&cpus[i], value->offset, number);
		else
			*storage(value, i) = number;
	}
	return err;
}

void values_apply_settings(const char *settings)
{
	char *list = strdupa(settings), *item;

	if (!strcmp(settings, "-"))
		return;

	while ((item = strsep(&list, ","))) {
		int cpu = MACHINE_ALL_CPUS;
		char name[64];
		long number;

		if ((sscanf(item, "%63[^@=]=%li", name, &number) != 2 &&
		     sscanf(item, "%63[^@=]@%d=%li", name, &cpu, &number) != 3) ||
		    value_set(name, cpu, number))
			job_fail("bad setting '%s' in the profile", item);
	}
}
