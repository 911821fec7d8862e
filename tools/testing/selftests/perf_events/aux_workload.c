// SPDX-License-Identifier: GPL-2.0
/*
 * The program that the AUX tests trace.
 *
 * Without -s it calls traced(0), traced(1) and so on, for aux_stepper to watch.
 * With -s it makes those same calls in a seeded random order and, if there is
 * no hardware to do so, feeds the trace of each call to the test unit.
 */
#define _GNU_SOURCE

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "aux_steps.h"

#define MAX_STEPS	65536
#define MAX_ROUNDS	1024
#define MAX_WRITE	65536
#define ROUNDS_PER_CPU	16

static const char usage[] =
	"usage: aux_workload [OPTION...]\n"
	"  -n ROUNDS  rounds in a batch; 0 goes on until SIGUSR1 or SIGTERM (1)\n"
	"  -s STEPS   aux_stepper's output for this program\n"
	"  -p FILE    write each round's trace to FILE as Intel PT\n"
	"  -b FILE    or as BTS\n"
	"  -l LOG     append \"TID CPU ROUND\" for each round that was traced\n"
	"  -j TASKS   run each batch in that many new processes\n"
	"  -t         and in each of those in two threads\n"
	"  -y         yield the CPU after each round\n"
	"  -c         give each branch a time of its own\n"
	"  -m         move from CPU to CPU\n"
	"  -w STATUS  append the pid to STATUS, and \"done\" after each batch; then\n"
	"             start another on SIGUSR1, or exit on SIGTERM";

static struct {
	const char *feed;
	unsigned long rounds, tasks;
	int log_fd, status_fd;
	bool bts, move, threads, yields, timed;
} opt = { .rounds = 1, .log_fd = -1, .status_fd = -1 };

static struct step steps[MAX_STEPS];
static const struct step *rounds[MAX_ROUNDS];
static unsigned int nr_rounds;
static cpu_set_t allowed;

/* The last signal that came. It is shared with the processes of a batch. */
static int *request;

static int requested(void)
{
	return __atomic_load_n(request, __ATOMIC_RELAXED);
}

static void on_signal(int sig)
{
	if (requested() != SIGTERM)
		__atomic_store_n(request, sig, __ATOMIC_RELAXED);
}

static int open_to_append(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void load_steps(const char *path)
{
	FILE *file = fopen(path, "r");
	struct step *step = steps;
	char kind = 0;

	if (!file)
		err(1, "%s", path);
	while (fscanf(file, "%*u %c %llx %llx", &kind, &step->from, &step->to) == 3) {
		step->kind = kind;
		if (kind == STEP_BEGIN) {
			if (step->to != (unsigned long)traced)
				errx(1, "%s is from another program", path);
			rounds[nr_rounds++] = step;
		}
		if (++step == steps + MAX_STEPS || nr_rounds == MAX_ROUNDS)
			errx(1, "%s is too long", path);
	}
	if (!feof(file) || !nr_rounds || kind != STEP_END)
		errx(1, "%s is not a whole steps file", path);
	fclose(file);
}

/* A timestamp is true only of the CPU that it was read on, so stay on one. */
static int move_on(int cpu)
{
	cpu_set_t set;

	do {
		cpu = (cpu + 1) % CPU_SETSIZE;
	} while (!CPU_ISSET(cpu, &allowed));

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
	return cpu;
}

/* Return false if the unit is stopped or full, which is not an error. */
static bool feed(int fd, int cpu, unsigned int round)
{
	static __u64 buf[MAX_WRITE / sizeof(__u64)];
	static size_t since_psb[CPU_SETSIZE];
	size_t count = since_psb[cpu] ?: PT_PSB_PERIOD, size;
	ssize_t stored;

	if (opt.bts)
		size = encode_bts(rounds[round], buf, sizeof(buf));
	else
		size = encode_pt(rounds[round], buf, sizeof(buf), __rdtsc(), opt.timed, &count);

	/* The unit has gone on in a new half, which must begin with a sync point. */
	stored = write(fd, buf, size);
	if (stored < 0 && errno == ESTALE) {
		since_psb[cpu] = 0;
		return feed(fd, cpu, round);
	}
	if (stored < 0 && errno != ENXIO && errno != ENOSPC)
		err(1, "%s", opt.feed);
	if (stored != size)
		return false;

	since_psb[cpu] = count;
	return true;
}

static void run_rounds(unsigned int seed)
{
	int fd = opt.feed ? open_to_append(opt.feed) : -1;
	int cpu = move_on(sched_getcpu() - 1);
	pid_t tid = gettid();

	for (unsigned long i = 0; opt.rounds ? i < opt.rounds : !requested(); i++) {
		unsigned int round = nr_rounds ? rand_r(&seed) % nr_rounds : i;

		if (opt.move && i % ROUNDS_PER_CPU == 0)
			cpu = move_on(cpu);

		/* Keep timestamps, trace and log in one order among the tasks. */
		if (opt.tasks && fd >= 0 && flock(fd, LOCK_EX))
			err(1, "flock");
		traced(round);
		if ((fd < 0 || feed(fd, cpu, round)) && opt.log_fd >= 0 &&
		    dprintf(opt.log_fd, "%d %d %u\n", tid, cpu, round) < 0)
			err(1, "cannot write the log");
		if (opt.tasks && fd >= 0)
			flock(fd, LOCK_UN);
		if (opt.yields)
			sched_yield();
	}
	if (fd >= 0)
		close(fd);
}

static void *run_thread(void *seed)
{
	run_rounds((unsigned long)seed);
	return NULL;
}

static void run_process(unsigned long seed)
{
	pthread_t thread;

	if (opt.threads && pthread_create(&thread, NULL, run_thread, (void *)(seed << 16)))
		errx(1, "cannot start a thread");
	run_rounds(seed);
	if (opt.threads)
		pthread_join(thread, NULL);
}

static void run_batch(void)
{
	static unsigned int seed;
	int status;

	if (!opt.tasks)
		run_rounds(++seed);

	for (unsigned long i = 0; i < opt.tasks; i++) {
		pid_t child = fork();

		seed++;
		if (child < 0)
			err(1, "fork");
		if (!child) {
			run_process(seed);
			_exit(0);
		}
	}
	while (wait(&status) > 0) {
		if (status)
			errx(1, "a task failed, with wait status %#x", status);
	}
}

/* Say that a batch is done; return true if another is wanted. */
static bool await_request(void)
{
	sigset_t signals, old;
	int sig;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, &old);

	dprintf(opt.status_fd, "done\n");
	sig = requested();
	if (sig != SIGTERM)
		sigwait(&signals, &sig);
	*request = 0;

	sigprocmask(SIG_SETMASK, &old, NULL);
	return sig == SIGUSR1;
}

static unsigned long number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || *text == '-')
		errx(2, "not a count: %s", text);
	return value;
}

static void parse_options(int argc, char **argv)
{
	int c;

	while ((c = getopt(argc, argv, "n:s:p:b:l:j:tycmw:h")) != -1) {
		switch (c) {
		case 'n':
			opt.rounds = number(optarg);
			break;
		case 's':
			load_steps(optarg);
			break;
		case 'p':
		case 'b':
			opt.feed = optarg;
			opt.bts = c == 'b';
			break;
		case 'l':
			opt.log_fd = open_to_append(optarg);
			break;
		case 'j':
			opt.tasks = number(optarg);
			break;
		case 't':
			opt.threads = true;
			break;
		case 'y':
			opt.yields = true;
			break;
		case 'c':
			opt.timed = true;
			break;
		case 'm':
			opt.move = true;
			break;
		case 'w':
			opt.status_fd = open_to_append(optarg);
			break;
		default:
			errx(2, "%s", usage);
		}
	}
	if (optind != argc || (opt.feed && !nr_rounds))
		errx(2, "%s", usage);
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);

	request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (request == MAP_FAILED)
		err(1, "mmap");
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
	signal(SIGUSR1, on_signal);
	signal(SIGTERM, on_signal);

	if (opt.status_fd >= 0)
		dprintf(opt.status_fd, "%d\n", getpid());
	do {
		run_batch();
	} while (opt.status_fd >= 0 && await_request());
	return 0;
}
