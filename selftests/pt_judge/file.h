/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PT_JUDGE_FILE_H
#define PT_JUDGE_FILE_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
	uint8_t *data;
	size_t size;
};

/* For the life of the program, which ends if the file is missing or empty. */
static inline struct file file_map(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	void *data;

	if (fd < 0 || fstat(fd, &status))
		err(EXIT_FAILURE, "%s", path);
	if (!status.st_size)
		errx(EXIT_FAILURE, "%s is empty", path);
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(EXIT_FAILURE, "%s", path);
	close(fd);
	return (struct file){ data, status.st_size };
}

#endif
