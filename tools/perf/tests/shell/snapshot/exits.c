// SPDX-License-Identifier: GPL-2.0
/*
 * exits MS: functions that end in every way, for a trigger with that threshold.
 *
 * Each has a thread of its own, which stays, since an exit would end its calls
 * too. All are first quick, and then there is time for a false alarm. Then each
 * is slow once.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "exits.h"

/* Not inlined, cloned or merged. clang lacks it, and is given -fno-inline. */
#define __distinct	__attribute__((__noipa__))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define STACK_SIZE	(128 * 1024)

static pthread_barrier_t barrier;
static long slow;

void __distinct spend(long us)
{
	if (us)
		usleep(us);
}

long __distinct plain(long us)
{
	spend(us);
	return 1;
}

long __distinct switches(long us, int which)
{
	switch (which) {
	case 0:
		return us + getppid() * 0;
	case 1:
		return labs(us) > 7;
	case 2:
		spend(us);
		return 5;
	case 3:
		return puts("three");
	case 4:
		return putchar('4');
	default:
		return -1;
	}
}

static long call_switches(long us)
{
	return switches(us, slow ? 2 : 3) + switches(0, slow ? 0 : 4);
}

/* The time is spent at the bottom, deeper than return probes nest. */
long __distinct recursive(long us, int depth)
{
	long result = depth ? recursive(us, depth - 1) : plain(0) + usleep(us);

	__asm__ __volatile__("" : "+r" (result));
	return result + 1;
}

static long call_recursive(long us)
{
	return recursive(us, 100);
}

/* All of its time is in a library. */
int __distinct tail_to_library(long us)
{
	return usleep(us);
}

static long __distinct call_tail_to_library(long us)
{
	return tail_to_library(us) + 7;
}

static long __distinct helper(long us)
{
	spend(us);
	return 9;
}

/* It is called through a pointer, but nothing else uses what it jumps to. */
long __distinct tail_to_helper(long us)
{
	return helper(us);
}

int __distinct tail_to_pointer(long us, int (*fn)(useconds_t))
{
	return fn(us);
}

static long __distinct call_tail_to_pointer(long us)
{
	return tail_to_pointer(us, usleep) + 8;
}

/* Its jump looks like that of a switch. */
int __distinct tail_to_sum(long us, const char *base, const int *offsets, int i)
{
	return ((int (*)(useconds_t))(base + offsets[i]))(us);
}

static long __distinct call_tail_to_sum(long us)
{
	static const int offsets[] = { 0, 16 };

	return tail_to_sum(us, (char *)usleep - 16, offsets, 1) + 12;
}

static __thread sigjmp_buf way_out;

void __distinct jumps_out(long us)
{
	spend(us);
	siglongjmp(way_out, 1);
}

static long call_jumps_out(long us)
{
	if (!sigsetjmp(way_out, 1))
		jumps_out(us);
	return 10;
}

static void jump_from_handler(int signo)
{
	siglongjmp(way_out, 1);
}

long __distinct interrupted(long us)
{
	spend(us);
	return raise(SIGUSR1) + 1;
}

static long call_interrupted(long us)
{
	static char stack[STACK_SIZE];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){
		.sa_handler = jump_from_handler, .sa_flags = SA_ONSTACK,
	}, NULL);
	if (!sigsetjmp(way_out, 1))
		interrupted(us);
	return 11;
}

static ucontext_t scheduler, fibers[2];
static long resumed;

long __distinct yields(int fiber)
{
	swapcontext(&fibers[fiber], &scheduler);
	return fiber + 1;
}

static void run_fiber(int fiber)
{
	resumed = resumed * 10 + yields(fiber);
}

static void *resume_last(void *unused)
{
	swapcontext(&scheduler, &fibers[1]);
	return NULL;
}

/* The call that began first ends first, and the other ends in another thread. */
static long call_yields(long us)
{
	static char stacks[2][STACK_SIZE];
	pthread_t other;

	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = STACK_SIZE };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], (void (*)(void))run_fiber, 1, i);
		swapcontext(&scheduler, &fibers[i]);
	}
	swapcontext(&scheduler, &fibers[0]);
	spend(us);
	pthread_create(&other, NULL, resume_last, NULL);
	pthread_join(other, NULL);
	return resumed;
}

#ifdef __x86_64__
static long __distinct call_tail_if(long us)
{
	return tail_if(us) + 1;
}

static long __distinct call_only_tail(long us)
{
	return only_tail(us) + 1;
}

static long call_vector_entry(long us)
{
	return __builtin_cpu_supports("avx") ? vector_entry(us, 1.5) : 0;
}
#endif

static struct shape {
	long (*call)(long us);
	long result;
} shapes[] = {
	{ plain }, { call_switches }, { call_recursive }, { call_tail_to_library },
	{ tail_to_helper }, { call_tail_to_pointer }, { call_jumps_out }, { call_interrupted },
	{ call_yields }, { call_tail_to_sum },
#ifdef __x86_64__
	{ cold_return }, { cold_case }, { call_tail_if }, { tail_unless }, { call_only_tail },
	{ call_vector_entry }, { data_in_code }, { loop_at_entry },
#endif
};

static void *run(void *arg)
{
	struct shape *shape = arg;

	for (int i = 0; i < 3; i++)
		shape->result ^= shape->call(0) << i;
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	shape->result += shape->call(slow);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[ARRAY_SIZE(shapes)];

	slow = atol(argv[1]) * 1500 + 1;
	pthread_barrier_init(&barrier, NULL, ARRAY_SIZE(shapes) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		pthread_create(&threads[i], NULL, run, &shapes[i]);

	pthread_barrier_wait(&barrier);
	usleep(slow);
	fputs("slow from here on\n", stderr);
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		pthread_join(threads[i], NULL);
		printf("%zu: %lx\n", i, shapes[i].result);
	}
	return 0;
}
