// SPDX-License-Identifier: GPL-2.0
/*
 * workload SCENE...: control flow for a trace to follow.
 *
 * It is linked at an address of its own, by which the branch log selects it, and
 * it runs no other code: nothing here may call the vDSO.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu.h"

/* Tests find these by name, and need them to be really called. */
#define __landmark	__attribute__((__noipa__))

#define NR_THREADS	3
#define STACK_SIZE	(64 << 10)
/* The processor remembers 64 calls. */
#define DEEP		150

#define FLOOD_STEPS	48000UL
#define FLOOD_TURNS	8
#define FLOOD_THREADS	12

static __thread uint32_t state = 1;
static volatile unsigned int sink;
static volatile sig_atomic_t signals_seen;
static sigjmp_buf recovery;
static char *program, **remaining_scenes;

static __landmark void even(uint32_t bits)
{
	if (bits & 4)
		sink++;
}

static __landmark void odd(uint32_t bits)
{
	for (bits &= 12; bits; bits -= 4)
		sink++;
}

static __landmark void rare(uint32_t bits)
{
	sink += bits;
}

/* It does not repeat itself, so a piece of trace fits in one place alone. */
static __landmark void wander(unsigned int steps)
{
	static void (*const volatile choices[])(uint32_t) = { even, odd };

	while (steps--) {
		uint32_t bits;

		state = state * 1664525 + 1013904223;
		bits = state >> 24;
		choices[bits & 1](bits);
		if (bits < 16)
			rare(bits);
	}
}

static void migrate(void)
{
	for (int i = 0; i < 4; i++) {
		cpu_pin(i % 2);
		wander(200);
	}
}

static void *run_thread(void *number)
{
	state += (uintptr_t)number;
	for (uintptr_t i = 0; i < 4; i++) {
		cpu_pin(((uintptr_t)number + i / 2) % 2);
		wander(300);
		sched_yield();
	}
	return NULL;
}

/* Their stacks lie in the program, which tells them from the main thread. */
static void threads(void)
{
	static char stacks[NR_THREADS][STACK_SIZE];
	pthread_t ids[NR_THREADS];
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	for (uintptr_t i = 0; i < NR_THREADS; i++) {
		pthread_attr_setstack(&attr, stacks[i], STACK_SIZE);
		if (pthread_create(&ids[i], &attr, run_thread, (void *)i))
			errx(EXIT_FAILURE, "cannot create a thread");
	}
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(ids[i], NULL);
}

static __landmark void on_signal(int number)
{
	signals_seen++;
	if (number == SIGILL)
		siglongjmp(recovery, 1);
}

/* One from a system call, one from a fault, and one from an interrupt. */
static void signals(void)
{
	const struct itimerval soon = { .it_value.tv_usec = 500 };

	signal(SIGUSR1, on_signal);
	signal(SIGILL, on_signal);
	signal(SIGALRM, on_signal);

	signals_seen = 0;
	raise(SIGUSR1);
	if (!sigsetjmp(recovery, 1))
		__builtin_trap();
	setitimer(ITIMER_REAL, &soon, NULL);
	while (signals_seen < 3)
		wander(10);
}

static __landmark void descend(unsigned int depth, bool jump_out)
{
	if (depth)
		descend(depth - 1, jump_out);
	else if (jump_out)
		siglongjmp(recovery, 1);
	sink++;
}

/* A call that only asks for its address, and a return to somewhere else. */
void stray_returns(void);
asm(".pushsection .text\n"
"stray_returns:\n"
"	call	1f\n"
"1:	pop	%rax\n"
"	call	2f\n"
"	ud2\n"
"2:	lea	3f(%rip), %rax\n"
"	mov	%rax, (%rsp)\n"
"	ret\n"
"3:	ret\n"
".popsection");

static void returns(void)
{
	descend(DEEP, false);
	if (!sigsetjmp(recovery, 0))
		descend(10, true);
	stray_returns();
	descend(10, false);
}

static void fork_and_exec(void)
{
	pid_t child = fork();
	int status;

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	cpu_pin(!child);
	wander(300);
	if (!child) {
		execl(program, program, "migrate", NULL);
		err(EXIT_FAILURE, "%s", program);
	}
	if (waitpid(child, &status, 0) != child || status)
		errx(EXIT_FAILURE, "the child failed");
}

static void exec(void)
{
	remaining_scenes[-1] = program;
	execv(program, remaining_scenes - 1);
	err(EXIT_FAILURE, "%s", program);
}

/* Wraps a small buffer many times on each CPU, with pauses for its reader. */
static void long_run(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		cpu_pin(cpu);
		for (int burst = 0; burst < 15; burst++) {
			wander(2000);
			usleep(5000);
		}
	}
}

/* In real time, so that a reader on its CPU gets to run only when it waits. */
static void *flood_cpu(void *steps)
{
	cpu_take_priority();
	for (int i = 0; i < FLOOD_TURNS; i++) {
		wander((uintptr_t)steps / FLOOD_TURNS);
		sched_yield();
	}
	return NULL;
}

static void flood(void)
{
	flood_cpu((void *)FLOOD_STEPS);
}

static void *flood_either_cpu(void *number)
{
	state += (uintptr_t)number;
	cpu_pin((uintptr_t)number < 2);
	return flood_cpu((void *)(FLOOD_STEPS / FLOOD_THREADS));
}

/* Most share a CPU, and so hand their events straight to each other. */
static void flood_in_threads(void)
{
	pthread_t ids[FLOOD_THREADS];

	cpu_take_priority();
	for (uintptr_t i = 0; i < FLOOD_THREADS; i++)
		if (pthread_create(&ids[i], NULL, flood_either_cpu, (void *)i))
			errx(EXIT_FAILURE, "cannot create a thread");
	for (int i = 0; i < FLOOD_THREADS; i++)
		pthread_join(ids[i], NULL);
}

/* Blocks at the label, until the other end of the FIFO is opened. */
static __landmark void await_release(void)
{
	long result = SYS_open;

	asm volatile("syscall\nreleased:"
		     : "+a"(result) : "D"("/tmp/release"), "S"(O_RDONLY) : "rcx", "r11", "memory");
	if (result < 0)
		errx(EXIT_FAILURE, "cannot open the FIFO");
}

/* A trace of the cgroup begins at the label. */
static __landmark void join_cgroup(void)
{
	long result = SYS_write;
	int fd = open("/sys/fs/cgroup/traced/cgroup.procs", O_WRONLY);

	asm volatile("syscall\njoined_cgroup:"
		     : "+a"(result) : "D"(fd), "S"("0"), "d"(1) : "rcx", "r11", "memory");
	if (result != 1)
		errx(EXIT_FAILURE, "cannot join the cgroup");
}

static __landmark void stop_here(void)
{
	sink++;
}

/* A stop range holds until the next context switch, so allow none. */
static void stop(void)
{
	cpu_take_priority();
	stop_here();
	wander(100);
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "migrate", migrate },
	{ "threads", threads },
	{ "signals", signals },
	{ "returns", returns },
	{ "fork", fork_and_exec },
	{ "exec", exec },
	{ "long", long_run },
	{ "flood", flood },
	{ "flood_threads", flood_in_threads },
	{ "await", await_release },
	{ "cgroup", join_cgroup },
	{ "stop", stop },
};

static void play(const char *name)
{
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(name, scenes[i].name))
			return scenes[i].play();
	}
	errx(EXIT_FAILURE, "no scene is called '%s'", name);
}

int main(int argc, char **argv)
{
	program = argv[0];
	for (remaining_scenes = argv + 1; *remaining_scenes; )
		play(*remaining_scenes++);
	return EXIT_SUCCESS;
}
