// SPDX-License-Identifier: GPL-2.0
/*
 * The program that the flight recorder's tests record. Each argument is a step,
 * WORD or WORD=VALUE; see steps[]. "{" and "}" group the steps that the one
 * before them applies to.
 *
 * Its events are system calls that do nothing. A numbered one is an lseek() on a
 * closed descriptor with a rising offset, which shows each lost, torn or repeated
 * record.
 */
#define _GNU_SOURCE
#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <linux/bpf.h>
#include <linux/sched.h>

#define PASTE(a, b)	a##_##b
#define NAMED(a, b)	PASTE(a, b)
#define __distinct	__attribute__((__noipa__))	/* not inlined, cloned or merged */
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

#define NUMBERED_FD	777
#define PAGE		4096
#define MS		1000000L

int watched;
static long number;
static long *finished = &number;
static long per_ms;	/* numbered events; 0 for as many as can be */

static long long now(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1000LL * MS + ts.tv_nsec;
}

static void die(const char *what)
{
	perror(what);
	exit(99);
}

/* A page fault at an address of this very object, on any architecture. */
void __distinct NAMED(fault, NAME)(char *page)
{
	__atomic_store_n(page, 1, __ATOMIC_RELAXED);
}

/* The same, for a library. */
void __distinct fault_here(char *page)
{
	NAMED(fault, NAME)(page);
}

/* Every test's faults are at this address, for "perf script -F addr" to pick them by. */
static void fault_with(void (*fn)(char *), long count)
{
	while (count--) {
		char *page = mmap((void *)0x7770000, PAGE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

		fn(page);
		munmap(page, PAGE);
	}
}

static void step_fault(const char *count)
{
	fault_with(fault_here, atol(count));
}

static void *loaded;

static void step_load(const char *path)
{
	loaded = dlopen(path, RTLD_NOW);
	if (!loaded)
		die(path);
}

static void step_unload(const char *unused)
{
	dlclose(loaded);
}

static void step_dlopen(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		die(path);
	fault_with(dlsym(library, "fault_here"), 1);
	dlclose(library);
}

static void *generated;

/* Copy a function to anonymous memory, name it in a map as a JIT would, and run it. */
static void step_jit(const char *name)
{
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (code == MAP_FAILED || !map)
		die(path);

	memcpy(code, NAMED(fault, NAME), 64);
	__builtin___clear_cache(code, code + 64);
	fprintf(map, "%lx 40 replaced\n%lx 40 %s\n", (long)code, (long)code, name);
	fclose(map);
	generated = code;
	fault_with(generated, 3);
}

/* Run that copy some more. */
static void step_jitted(const char *unused)
{
	fault_with(generated, 1000);
}

/* A memfd of that name, with what is in the file "copied". */
static int copy_to_memfd(const char *name)
{
	int from = open("copied", O_RDONLY), fd = memfd_create(name, 0);

	if (sendfile(fd, from, NULL, 1 << 30) < 0)
		die(name);
	close(from);
	return fd;
}

static void map_code(int fd)
{
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		die("mmap");
}

static void step_memfd(const char *name)
{
	map_code(copy_to_memfd(name));
}

/* Load such a copy as a library, and call it. */
static void step_plugin(const char *name)
{
	int fd = copy_to_memfd(name);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	step_load(path);
	close(fd);
	fault_with(dlsym(loaded, "fault_here"), 1);
}

/* As .NET's allocator of code does. */
static void step_sparse(const char *unused)
{
	int fd = memfd_create("sparse", 0);

	if (ftruncate64(fd, 2LL << 40))
		die("sparse");
	map_code(fd);
}

static void __distinct NAMED(spin, NAME)(long ms)
{
	long long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS;

	while (!ms || now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 200000; i++)
			__asm__ __volatile__("");
	}
}

/* Call @fn, or else emit the next number, @depth frames further down. */
static void __distinct descend(int depth, void (*fn)(long), long arg)
{
	if (depth)
		descend(depth - 1, fn, arg);
	else if (fn)
		fn(arg);
	else
		syscall(SYS_lseek, NUMBERED_FD, ++number, 0);
}

/* Keep the last number that was finished behind a text, by which it is found in a VM's memory. */
static void step_publish(const char *unused)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	finished = (long *)(page + 16);
	for (int i = 0; i < 16; i++)
		page[i] = toupper("number is: abcde"[i]);
}

static void step_spin(const char *ms)
{
	descend(1, NAMED(spin, NAME), atol(ms));
}

static void step_deep(const char *ms)
{
	descend(200, NAMED(spin, NAME), atol(ms));
}

static void step_nap(const char *ms)
{
	usleep(atol(ms) * 1000);
}

static void step_pace(const char *rate)
{
	per_ms = atol(rate);
}

/* With callchains, the records are of mixed sizes. A count of 0 has no end. */
static void step_count(const char *count)
{
	long long start = now(CLOCK_MONOTONIC);
	long total = atol(count);

	for (long i = 1; !total || i <= total; i++) {
		descend(i * 7 % 11, NULL, 0);
		*finished = number;
		if (per_ms && !(i % per_ms) && now(CLOCK_MONOTONIC) - start < i / per_ms * MS)
			usleep(1000);
	}
}

/* Prints "FIRST LAST COUNT" of the numbers in the output of perf script. */
static void step_check(const char *unused)
{
	long first = 0, last = 0, count = 0;
	char line[512];

	while (fgets(line, sizeof(line), stdin)) {
		const char *offset = strstr(line, "offset: ");
		long value = offset ? strtol(offset + 8, NULL, 0) : 0;

		if (!strstr(line, "sys_enter_lseek"))
			continue;
		if (!value || (count && value != last + 1)) {
			printf("after %ld comes: %s", last, line);
			exit(1);
		}
		first = count++ ? first : value;
		last = value;
	}
	printf("%ld %ld %ld\n", first, last, count);
}

static void step_mark(const char *value)
{
	syscall(SYS_getpriority, 0, atoi(value));
}

static void step_begin(const char *unused)
{
	syscall(SYS_getpgid, 0);
}

static void step_end(const char *unused)
{
	syscall(SYS_getsid, 0);
}

/* That many pairs, at the pace. */
static void step_pairs(const char *count)
{
	long long start = now(CLOCK_MONOTONIC);
	long total = atol(count);

	for (long i = 1; i <= total; i++) {
		step_begin(NULL);
		step_end(NULL);
		if (per_ms && !(i % per_ms) && now(CLOCK_MONOTONIC) - start < i / per_ms * MS)
			usleep(1000);
	}
}

void __distinct probed_call(const char *ms)
{
	if (atol(ms))
		step_nap(ms);
	__atomic_add_fetch(&watched, 1, __ATOMIC_RELAXED);
}

static void step_touch(const char *path)
{
	char temp[256];
	FILE *file;

	snprintf(temp, sizeof(temp), "%s.new", path);
	file = fopen(temp, "w");
	if (!file)
		die(path);
	fprintf(file, "%ld\n", (long)syscall(SYS_gettid));
	fclose(file);
	rename(temp, path);
}

static void step_await(const char *path)
{
	while (access(path, F_OK))
		usleep(5000);
}

static void step_pause(const char *unused)
{
	for (;;)
		pause();
}

static void step_cpu(const char *cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(atoi(cpu), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("cpu");
}

static void step_exit(const char *status)
{
	exit(atoi(status));
}

static void step_raise(const char *signo)
{
	raise(atoi(signo));
}

static void step_segv(const char *unused)
{
	fault_here(NULL);
}

static void exit_one(int signo)
{
	_exit(1);
}

static void step_handle(const char *signo)
{
	signal(atoi(signo), exit_one);
}

static void step_rename(const char *name)
{
	prctl(PR_SET_NAME, name);
}

/* The thread ends, and the process goes on. */
static void step_leave(const char *unused)
{
	pthread_exit(NULL);
}

/* Wait for every child. */
static void step_reap(const char *unused)
{
	while (wait(NULL) > 0)
		;
}

/* Take that many MiB, and keep them. */
static void step_eat(const char *size)
{
	if (mmap(NULL, atol(size) << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		die("eat");
}

/* Have code in anonymous memory and no map for it, as a program with PCRE's JIT does. */
static void step_anon(const char *unused)
{
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
	    MAP_FAILED)
		die("anon");
}

/* Map that many files as code, each of its own, and delete them. */
static void step_files(const char *count)
{
	for (long i = atol(count); i; i--) {
		int fd = memfd_create("code", 0);

		if (ftruncate(fd, PAGE))
			die("files");
		map_code(fd);
		close(fd);
	}
}

static int bpf_fd = -1;

/* Load a BPF program of that name, which is attached to nothing. */
static void step_bpf(const char *name)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = ARRAY_SIZE(code),
		.insns = (unsigned long)code,
		.license = (unsigned long)"GPL",
	};

	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	bpf_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if (bpf_fd < 0)
		die("bpf");
}

/* Unload the last. */
static void step_unbpf(const char *unused)
{
	close(bpf_fd);
}

/* Sleep that many times, each for long enough to be switched out. */
static void step_switch(const char *count)
{
	for (long i = atol(count); i; i--)
		usleep(200);
}

static const struct {
	const char *word;
	void (*fn)(const char *value);
} steps[] = {
	{ "await", step_await },	{ "begin", step_begin },	{ "call", probed_call },
	{ "check", step_check },	{ "count", step_count },	{ "cpu", step_cpu },
	{ "deep", step_deep },		{ "dlopen", step_dlopen },	{ "end", step_end },
	{ "exit", step_exit },		{ "fault", step_fault },	{ "handle", step_handle },
	{ "jit", step_jit },		{ "mark", step_mark },		{ "nap", step_nap },
	{ "pace", step_pace },		{ "pairs", step_pairs },	{ "pause", step_pause },
	{ "raise", step_raise },	{ "rename", step_rename },	{ "segv", step_segv },
	{ "spin", step_spin },		{ "touch", step_touch },	{ "load", step_load },
	{ "memfd", step_memfd },	{ "leave", step_leave },	{ "bpf", step_bpf },
	{ "eat", step_eat },		{ "anon", step_anon },		{ "files", step_files },
	{ "unbpf", step_unbpf },	{ "switch", step_switch },	{ "reap", step_reap },
	{ "unload", step_unload },	{ "plugin", step_plugin },	{ "sparse", step_sparse },
	{ "jitted", step_jitted },	{ "publish", step_publish },
};

static char **group_end(char **argv)
{
	for (int depth = 0; *argv; argv++) {
		depth += (**argv == '{') - (**argv == '}');
		if (depth < 0)
			break;
	}
	return argv;
}

static void run(char **argv);

static void *run_thread(void *argv)
{
	run(argv);
	return NULL;
}

/* With a @pid, the child gets that one, which takes root. */
static pid_t start_child(char **group, pid_t pid)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD, .set_tid = (unsigned long)&pid, .set_tid_size = 1,
	};

	pid = pid ? syscall(SYS_clone3, &args, sizeof(args)) : fork();
	if (pid < 0)
		die("fork");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	run(group);
	_exit(0);
}

static int is(const char *step, const char *word)
{
	return strcspn(step, "=") == strlen(word) && !strncmp(step, word, strlen(word));
}

/*
 * Apply to @group, @times over: "repeat" (0 has no end), "fork" (and wait),
 * "refork" (with the last one's pid), "background" or "thread".
 */
static void run_group(const char *step, long times, char **group)
{
	static pid_t last;
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	for (long i = 0; !times || i < times; i++) {
		if (is(step, "repeat")) {
			run(group);
		} else if (is(step, "background")) {
			start_child(group, 0);
		} else if (!is(step, "thread")) {
			last = start_child(group, is(step, "refork") ? last : 0);
			waitpid(last, NULL, 0);
		} else if (pthread_create(&thread, &attr, run_thread, group)) {
			die(step);
		}
	}
}

static void run(char **argv)
{
	for (; *argv && **argv != '}'; argv++) {
		char *value = strchr(*argv, '=') ? strchr(*argv, '=') + 1 : "1";
		unsigned int i = 0;

		if (argv[1] && *argv[1] == '{') {
			run_group(*argv, atol(value), argv + 2);
			argv = group_end(argv + 2);
			continue;
		}

		/* The new program gets the rest of the group. */
		if (is(*argv, "exec")) {
			*group_end(argv) = NULL;
			*argv = value;
			execv(value, argv);
			die(value);
		}

		while (i < ARRAY_SIZE(steps) && !is(*argv, steps[i].word))
			i++;
		if (i == ARRAY_SIZE(steps))
			die(*argv);
		steps[i].fn(value);
	}
}

int main(int argc, char **argv)
{
	/* A test that fails kills its recorder, and this is not to stay behind. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	run(argv + 1);
	return 0;
}
