// SPDX-License-Identifier: GPL-2.0
/*
 * frames STEP...: each step calls the next through a frame of its kind, and the last takes one
 * page fault, in fault(). Then it makes the file "up", and stays while there is a file "hold",
 * as the step of that name does.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define __frame		__attribute__((__noipa__))

#define PAGE		4096
#define CODE_ADDRESS	0x7780000

static char **steps;

static void next(void);

/* After a call, so that it is no jump. */
static inline void barrier(void)
{
	__asm__ __volatile__("" : : : "memory");
}

static __frame void fault(char *page)
{
	*page = 1;
}

static int order(const void *a, const void *b)
{
	next();
	return a < b;
}

static __frame void through_library(void)
{
	int pair[2] = { };

	qsort(pair, 2, sizeof(*pair), order);
	barrier();
}

static __frame void handler(int signo)
{
	next();
	barrier();
}

static __frame void through_signal(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	barrier();
}

static __frame void *in_thread(void *arg)
{
	next();
	return arg;
}

static __frame void through_buffer(size_t size)
{
	char buffer[size];

	/* The secret is nowhere but on the stack. */
	for (size_t i = 0; i < size; i++)
		buffer[i] = "HUSH"[i % 4] + 1;
	__asm__ __volatile__("" : : "r"(buffer) : "memory");
	next();
	barrier();
}

static __frame void through_fixed_buffer(void)
{
	char buffer[30000];

	memset(buffer, 0, sizeof(buffer));
	__asm__ __volatile__("" : : "r"(buffer) : "memory");
	next();
	barrier();
}

static __frame _Noreturn void last_call(void)
{
	next();
	_exit(0);
}

/* Its return address is the first byte after it. */
static __frame void through_last_call(void)
{
	last_call();
}

static __frame void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		next();
	barrier();
}

/* Each calls its argument. Without a frame pointer, it leaves rubbish in that register. */
#ifdef __aarch64__
static const unsigned int linked[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
static const unsigned int unlinked[] = {
	0xa9bf7bfd, 0xd280001d, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0,
};
#else
static const char linked[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
static const char unlinked[] = "\x55\x6a\x01\x6a\x01\x31\xed\xff\xd7\x5d\x5d\x5d\xc3";

/*
 * As in hand-written cryptography, the old stack pointer is kept in the aligned frame. The
 * expression for it has a detour, to use more of DWARF's operations.
 */
__asm__(".text\n"
"	.type	through_assembly, @function\n"
"through_assembly:\n"
"	.cfi_startproc\n"
"	mov	%rsp, %rax\n"
"	.cfi_def_cfa_register %rax\n"
"	sub	$100, %rsp\n"
"	and	$-64, %rsp\n"
"	mov	%rax, 8(%rsp)\n"
/* breg7 8, deref, dup, bra +1, lit0, lit16, lit1, shr, swap, plus */
"	.cfi_escape 0x0f, 13, 0x77, 8, 0x06, 0x12, 0x28, 1, 0, 0x30, 0x40, 0x31, 0x25, 0x16, 0x22\n"
"	call	*%rdi\n"
"	mov	8(%rsp), %rsp\n"
"	.cfi_def_cfa %rsp, 8\n"
"	ret\n"
"	.cfi_endproc\n"
"	.size	through_assembly, . - through_assembly\n");

typedef void caller_fn(void (*callee)(void));

caller_fn through_assembly;
#endif

static __frame void through_signal_stack(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR2);
	barrier();
}

static __frame void through_generated(const void *code, size_t size, int fd)
{
	void *page = mmap((void *)CODE_ADDRESS, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0);

	memcpy(page, code, size);
	__builtin___clear_cache(page, (char *)page + size);
	((void (*)(void (*)(void)))page)(next);
	barrier();
}

static void hold(void)
{
	FILE *up = fopen("up.new", "w");

	fprintf(up, "%d\n", getpid());
	fclose(up);
	rename("up.new", "up");
	while (!access("hold", F_OK))
		usleep(10000);
}

static __frame void next(void)
{
	const char *step = *steps++;
	pthread_t thread;
	int fd;

	if (!step) {
		fault(mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	} else if (!strcmp(step, "library")) {
		through_library();
	} else if (!strcmp(step, "signal")) {
		through_signal();
	} else if (!strcmp(step, "altstack")) {
		through_signal_stack();
#ifndef __aarch64__
	} else if (!strcmp(step, "assembly")) {
		through_assembly(next);
#endif
	} else if (!strcmp(step, "thread")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(step, "fork")) {
		if (fork())
			exit(wait(NULL) < 0);
		next();
	} else if (!strncmp(step, "buffer=", 7)) {
		through_buffer(atoi(step + 7));
	} else if (!strcmp(step, "noreturn")) {
		through_last_call();
	} else if (!strcmp(step, "large")) {
		through_fixed_buffer();
	} else if (!strncmp(step, "depth=", 6)) {
		recurse(atoi(step + 6));
	} else if (!strcmp(step, "jit")) {
		through_generated(linked, sizeof(linked), -1);
	} else if (!strcmp(step, "unlinked")) {
		through_generated(unlinked, sizeof(unlinked), -1);
	} else if (!strcmp(step, "memfd")) {
		fd = memfd_create("code", 0);
		if (!ftruncate(fd, PAGE))
			through_generated(linked, sizeof(linked), fd);
	} else if (!strcmp(step, "hold")) {
		hold();
		next();
	} else if (!strcmp(step, "crash")) {
		fault(getenv("NO_SUCH_PAGE"));
	} else {
		abort();
	}
	barrier();
}

int main(int argc, char **argv)
{
	steps = argv + 1;
	next();
	hold();
	return 0;
}
