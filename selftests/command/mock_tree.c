// SPDX-License-Identifier: GPL-2.0
/*
 * mock_tree TREE ERRNO COMMAND...: run the command with TREE/sys and TREE/proc in
 * place of the real ones, with no KVM, and with no capability to pass over a
 * file's mode.  Unless ERRNO is 0, each write to a file that it opens fails so.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void cover(const char *tree, const char *target)
{
	char *source;

	if (asprintf(&source, "%s%s", tree, target) < 0 || mount(source, target, NULL, MS_BIND, NULL))
		err(EXIT_FAILURE, "cannot cover %s", target);
	free(source);
}

static void enter_tree(const char *tree)
{
	if (unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS))
		err(EXIT_FAILURE, "unshare");
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		err(EXIT_FAILURE, "cannot make the mounts private");
	cover(tree, "/sys");
	cover(tree, "/proc");
	if (mount("/dev/null", "/dev/kvm", NULL, MS_BIND, NULL) && errno != ENOENT)
		err(EXIT_FAILURE, "cannot cover /dev/kvm");
}

static void drop_capabilities(void)
{
	for (int capability = 0; !prctl(PR_CAPBSET_DROP, capability, 0, 0, 0); capability++)
		;
}

static void refuse_writes(int error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, STDERR_FILENO, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(*code), code };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(EXIT_FAILURE, "seccomp");
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(EXIT_FAILURE, "usage: mock_tree TREE ERRNO COMMAND...");
	enter_tree(argv[1]);
	drop_capabilities();
	if (atoi(argv[2]))
		refuse_writes(atoi(argv[2]));
	execvp(argv[3], argv + 3);
	err(EXIT_FAILURE, "%s", argv[3]);
}
