// SPDX-License-Identifier: GPL-2.0
/* Task work for a module, by way of a file. */
#include <linux/anon_inodes.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "deferred.h"

static int deferred_release(struct inode *inode, struct file *file)
{
	struct pmuext_deferred *deferred = file->private_data;

	deferred->run(deferred);
	return 0;
}

static const struct file_operations deferred_fops = {
	.owner = THIS_MODULE,
	.release = deferred_release,
};

struct file *pmuext_defer(struct pmuext_deferred *deferred)
{
	return anon_inode_getfile("[pmuext]", &deferred_fops, deferred, O_RDONLY);
}
