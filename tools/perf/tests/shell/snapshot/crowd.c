// SPDX-License-Identifier: GPL-2.0
/*
 * crowd THREADS [SECONDS]: so many threads, each of which sleeps for 10 to 100 ms over and over.
 * Once they have settled it makes the file "settled". Then it prints the nanoseconds of CPU time
 * that a sleep takes in SECONDS, or else goes on for good.
 *
 * Beside them a "victim" takes a lock again and again. On SIGUSR1 a "culprit" computes with that
 * lock for STALL_MS, from the environment, and then makes the file "stalled".
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define __distinct	__attribute__((__noipa__))

#define SETTLED_WAITS	30

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all;
static sigset_t cue;
static long waits;

static double ns_of(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

static void *idle(void *arg)
{
	unsigned int seed = (long)arg;

	for (pthread_barrier_wait(&all);; __atomic_add_fetch(&waits, 1, __ATOMIC_RELAXED))
		usleep(10000 + rand_r(&seed) % 90000);
	return NULL;
}

static void *victim(void *arg)
{
	for (;; usleep(20000)) {
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static __distinct void hold_for_long(void)
{
	const double until = ns_of(CLOCK_MONOTONIC) + 1e6 * atoi(getenv("STALL_MS") ?: "500");
	unsigned int seed = 0;

	while (ns_of(CLOCK_MONOTONIC) < until) {
		for (int i = 0; i < 100000; i++) {
			seed = seed * 31 + i;
			asm("" : "+r"(seed));
		}
	}
}

static void *culprit(void *arg)
{
	int signo;

	while (!sigwait(&cue, &signo)) {
		pthread_mutex_lock(&lock);
		hold_for_long();
		pthread_mutex_unlock(&lock);
		close(creat("stalled", 0644));
	}
	return NULL;
}

static void start(void *(*fn)(void *), long arg, const char *name)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	if (pthread_create(&thread, &attr, fn, (void *)arg) || pthread_setname_np(thread, name)) {
		fputs("crowd: cannot make a thread\n", stderr);
		exit(1);
	}
}

static long waits_so_far(void)
{
	return __atomic_load_n(&waits, __ATOMIC_RELAXED);
}

int main(int argc, char **argv)
{
	const long nr = atol(argv[1]);
	double used;
	long before;

	sigemptyset(&cue);
	sigaddset(&cue, SIGUSR1);
	sigprocmask(SIG_BLOCK, &cue, NULL);
	pthread_barrier_init(&all, NULL, nr + 1);
	for (long i = 0; i < nr; i++)
		start(idle, i, "idler");
	start(victim, 0, "victim");
	start(culprit, 0, "culprit");

	for (pthread_barrier_wait(&all); waits_so_far() < nr * SETTLED_WAITS;)
		usleep(100000);
	close(creat("settled", 0644));
	while (argc < 3)
		pause();

	before = waits_so_far();
	used = ns_of(CLOCK_PROCESS_CPUTIME_ID);
	sleep(atoi(argv[2]));
	printf("%.0f\n", (ns_of(CLOCK_PROCESS_CPUTIME_ID) - used) / (waits_so_far() - before));
	return 0;
}
