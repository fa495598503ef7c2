// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <glob.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "pci_lookup.h"
#include "sysfs.h"
#include "text.h"

#define NET_SYSFS	"/sys/class/net"
#define BLOCK_SYSFS	"/sys/class/block"

/* Tools differ in their leading zeros: nvidia-smi's domain has eight digits. */
#define ADDRESS_PATTERN	"^(([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})\\.([0-7])$"

enum { DOMAIN = 2, BUS, SLOT, FUNCTION, ADDRESS_PARTS };

/* Distinct PCI addresses. */
struct found {
	char **addresses;
	size_t count;
};

static void add_address(struct found *found, const char *address)
{
	for (size_t i = 0; i < found->count; i++)
		if (!strcmp(found->addresses[i], address))
			return;
	found->addresses = xreallocarray(found->addresses, found->count + 1, sizeof(char *));
	found->addresses[found->count++] = xasprintf("%s", address);
}

static const char *join(const struct found *found)
{
	const char *text = NULL;

	for (size_t i = 0; i < found->count; i++)
		text = list_append(text, found->addresses[i]);
	return text;
}

static void add_device(struct found *found, const char *path);

static void add_matches(struct found *found, const char *pattern)
{
	glob_t matches;

	if (glob(pattern, 0, NULL, &matches))
		return;
	for (char **path = matches.gl_pathv; *path; path++)
		add_device(found, *path);
	globfree(&matches);
}

/* Not by glob(), since an interface's name may hold its special characters. */
static void add_entries(struct found *found, const char *dir, const char *prefix)
{
	for (char **name = sysfs_list(dir); name && *name; name++)
		if (!strncmp(*name, prefix, strlen(prefix)))
			add_device(found, xasprintf("%s/%s", dir, *name));
}

/* The nearest one, since those above it are bridges. */
static bool add_pci_ancestor(struct found *found, const char *dir)
{
	char *path = xasprintf("%s", dir), *slash;

	for (; (slash = strrchr(path, '/')); *slash = '\0') {
		if (slash[1] && sysfs_exists(xasprintf(PCI_SYSFS "%s", slash))) {
			add_address(found, slash + 1);
			return true;
		}
	}
	return false;
}

/* A multipath head, nvmeSnN, has no link to its paths, the hidden disks nvmeScCnN. */
static void add_nvme_paths(struct found *found, const char *dir)
{
	unsigned int subsystem, namespace;

	if (strstr(dir, "/nvme-subsystem/") &&
	    sscanf(basename(dir), "nvme%un%u", &subsystem, &namespace) == 2)
		add_matches(found, xasprintf(BLOCK_SYSFS "/nvme%uc*n%u", subsystem, namespace));
}

/* The kernel lets no stack of devices form a loop. */
static void add_device(struct found *found, const char *path)
{
	const char *dir = realpath(path, NULL);

	if (!dir || add_pci_ancestor(found, dir))
		return;
	if (sysfs_exists(xasprintf("%s/partition", dir))) {
		add_device(found, xasprintf("%s/..", dir));
		return;
	}
	add_entries(found, xasprintf("%s/slaves", dir), "");
	add_entries(found, dir, "lower_");
	add_nvme_paths(found, dir);
}

/* A pattern for the names in PCI_SYSFS, or NULL if @text is no address. */
static const char *parse_address(const char *text)
{
	regmatch_t parts[ADDRESS_PARTS];
	unsigned long values[ADDRESS_PARTS];
	regex_t regex;
	int error;

	if (regcomp(&regex, ADDRESS_PATTERN, REG_EXTENDED | REG_ICASE))
		text_fail("out of memory");
	error = regexec(&regex, text, ADDRESS_PARTS, parts, 0);
	regfree(&regex);
	if (error)
		return NULL;

	for (int i = DOMAIN; i < ADDRESS_PARTS; i++)
		values[i] = parts[i].rm_so < 0 ? 0 : strtoul(text + parts[i].rm_so, NULL, 16);
	return xasprintf("%s:%02lx:%02lx.%lx",
			 parts[DOMAIN].rm_so < 0 ? "*" : xasprintf("%04lx", values[DOMAIN]),
			 values[BUS], values[SLOT], values[FUNCTION]);
}

static const char *lookup_address(const char *name, const char *pattern)
{
	struct found found = {};

	add_matches(&found, xasprintf(PCI_SYSFS "/%s", pattern));
	if (!found.count)
		text_fail("there is no PCI device at '%s'", name);
	if (found.count > 1)
		text_fail("'%s' is in several PCI domains; name one of %s", name, join(&found));
	return found.addresses[0];
}

/* These two return the device's directory in sysfs. */
static const char *locate_path(const char *path)
{
	struct stat info;

	if (stat(path, &info))
		text_fail("cannot find '%s': %m", path);
	if (S_ISBLK(info.st_mode) || S_ISCHR(info.st_mode))
		return xasprintf("/sys/dev/%s/%u:%u", S_ISBLK(info.st_mode) ? "block" : "char",
				 major(info.st_rdev), minor(info.st_rdev));
	if (!sysfs_exists(xasprintf("%s/uevent", path)))
		text_fail("'%s' is not a device", path);
	return path;
}

static const char *locate_name(const char *name)
{
	const char *net = xasprintf(NET_SYSFS "/%s", name);
	const char *block = xasprintf(BLOCK_SYSFS "/%s", name);
	const char *mapped = xasprintf("/dev/mapper/%s", name);
	/* This file tells a device from "..", and from the like of bonding_masters. */
	bool is_net = sysfs_exists(xasprintf("%s/uevent", net));
	bool is_block = sysfs_exists(xasprintf("%s/uevent", block));
	struct stat info;

	/* lsblk shows a logical volume by this name, not as dm-N. */
	if (!is_block && !stat(mapped, &info) && S_ISBLK(info.st_mode)) {
		block = mapped;
		is_block = true;
	}
	if (is_net && is_block)
		text_fail("'%s' is both a network interface and a block device; name %s or %s",
			  name, net, block);
	if (!is_net && !is_block)
		text_fail("'%s' is no PCI address (such as 41:00.0), network interface or block device",
			  name);
	return locate_path(is_net ? net : block);
}

/* A name that was read from a file or pasted brings white space along. */
static const char *trim(const char *text)
{
	int length;

	while (isspace((unsigned char)*text))
		text++;
	for (length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		length--;
	return xasprintf("%.*s", length, text);
}

const char *pci_lookup(const char *name)
{
	struct found found = {};
	const char *pattern;

	name = trim(name);
	pattern = parse_address(name);
	if (pattern)
		return lookup_address(name, pattern);

	add_device(&found, strchr(name, '/') ? locate_path(name) : locate_name(name));
	if (!found.count)
		text_fail("'%s' has no PCI device beneath it", name);
	if (found.count > 1)
		text_fail("'%s' uses several PCI devices; name one of %s", name, join(&found));
	return found.addresses[0];
}
