// SPDX-License-Identifier: GPL-2.0
/* Reading the running kernel's BTF, and KVM's, from sysfs. */
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "btf_reader.h"
#include "compat/btf_file.h"
#include "layout.h"
#include "pmuext.h"

#define BTF_DIRECTORY	"/sys/kernel/btf/"
#define BTF_MAX_SIZE	SZ_64M
/* The feature's status tells of a failure. */
#define GFP_QUIET	(GFP_KERNEL | __GFP_NOWARN)

/* The callers take turns, as layout.h says, so there is no lock. */
static struct pmuext_btf btf;
static struct pmuext_btf_entry *btf_index;
static void *btf_data;

void pmuext_release_btf(void)
{
	vfree(btf_index);
	vfree(btf_data);
	btf_index = NULL;
	btf_data = NULL;
}

/* The caller frees *@data, even after an error. */
static ssize_t read_whole(struct file *file, void **data)
{
	loff_t size = i_size_read(file_inode(file)), pos = 0;

	if (!size)
		return -ENODATA;
	if (size > BTF_MAX_SIZE)
		return -EFBIG;

	*data = __vmalloc(size, GFP_QUIET);
	if (!*data)
		return -ENOMEM;

	while (pos < size) {
		ssize_t got = kernel_read(file, *data + pos, size - pos, &pos);

		if (got <= 0)
			return got ?: -EIO;
	}
	return size;
}

/*
 * Offsets from this file become pointers. Lockdown keeps kernel memory from root, who
 * could otherwise mount a file of their own over it.
 */
static bool is_trusted(const struct file *file, const char *path)
{
	char buffer[sizeof(BTF_DIRECTORY "vmlinux")];
	const char *within;

	within = dentry_path_raw(file->f_path.dentry, buffer, sizeof(buffer));
	if (file_inode(file)->i_sb->s_magic == SYSFS_MAGIC && !IS_ERR(within) &&
	    !strcmp(within, path + strlen("/sys")))
		return true;
	return !security_locked_down(LOCKDOWN_DEV_MEM);
}

/*
 * kernel_read_file() is for kinds of file that the security modules know, and
 * IPE warns about any other.
 */
static ssize_t read_btf(const char *path, void **data)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	ssize_t size;

	if (IS_ERR(file))
		return PTR_ERR(file);

	size = is_trusted(file, path) ? read_whole(file, data) : -EPERM;
	filp_close(file, NULL);
	return size;
}

static int bad_btf(struct pmuext_feature *feature, const char *verb, const char *path, int err)
{
	return pmuext_unsupported(feature, "cannot %s the kernel's BTF in %s (%pe)",
				  verb, path, ERR_PTR(err));
}

static int open_btf(struct pmuext_feature *feature, const char *path,
		    struct pmuext_btf *opened, void **data)
{
	ssize_t size = read_btf(path, data);
	int err;

	if (size < 0)
		return bad_btf(feature, "read", path, size);

	err = pmuext_btf_open(opened, *data, size);
	return err ? bad_btf(feature, "parse", path, err) : 0;
}

static int join_btf(struct pmuext_feature *feature, const char *path)
{
	void *data = NULL, *joined;
	struct pmuext_btf module;
	int err;

	err = open_btf(feature, path, &module, &data);
	if (err)
		goto free_data;

	joined = __vmalloc(pmuext_btf_size(&btf) + pmuext_btf_size(&module), GFP_QUIET);
	if (!joined) {
		err = bad_btf(feature, "read", path, -ENOMEM);
		goto free_data;
	}

	pmuext_btf_join(&btf, &module, joined);
	vfree(btf_data);
	btf_data = joined;
free_data:
	vfree(data);
	return err;
}

static int index_btf(struct pmuext_feature *feature, const char *path)
{
	int err;

	btf_index = __vmalloc_array(pmuext_btf_max_entries(&btf), sizeof(*btf_index), GFP_QUIET);
	err = btf_index ? pmuext_btf_index(&btf, btf_index) : -ENOMEM;
	return err ? bad_btf(feature, "parse", path, err) : 0;
}

static int load_btf(struct pmuext_feature *feature, const char *module_path)
{
	const char *path = BTF_DIRECTORY "vmlinux";
	int err = open_btf(feature, path, &btf, &btf_data);

	if (!err && module_path)
		err = join_btf(feature, module_path);
	if (!err)
		err = index_btf(feature, module_path ?: path);
	if (err)
		pmuext_release_btf();
	return err;
}

const struct pmuext_btf *pmuext_kernel_btf(struct pmuext_feature *feature)
{
	return btf_data || !load_btf(feature, NULL) ? &btf : NULL;
}

int pmuext_load_kvm_btf(struct pmuext_feature *feature)
{
	return load_btf(feature, IS_MODULE(CONFIG_KVM) ? BTF_DIRECTORY "kvm" : NULL);
}
