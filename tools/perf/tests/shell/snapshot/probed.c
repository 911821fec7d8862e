// SPDX-License-Identifier: GPL-2.0
/* Code at which a probe has trouble to tell the truth. The arguments are a word and a number. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <linux/userfaultfd.h>

#define __distinct	__attribute__((__noipa__))

/* A USDT probe whose operands are spelt out, with %rdi at the table and 2 in %rsi. */
#define PROBE(name, operands) ({							\
	asm volatile("990: nop; .pushsection .note.stapsdt, \"\", @note; .balign 4\n"	\
		     ".4byte 8, 992f - 991f, 3; .asciz \"stapsdt\"; 991: .8byte 990b, 0, 0\n"	\
		     ".asciz \"form\", \"" #name "\", \"" operands "\"\n"		\
		     "992: .balign 4; .popsection"					\
		     : : "D" (table), "S" (2L), "a" (table[2] << 8), "d" (7L) : "memory");	\
})

int table[4];
static long ms;
static int forked, nr_calls;

static void __distinct hit_each_form(void)
{
	PROBE(global, "-4@8+table(%%rip)");
	PROBE(after, "-4@table+8(%%rip)");
	PROBE(pointee, "-4@8(%%rdi)");
	PROBE(element, "-4@(%%rdi,%%rsi,4) 8@%%rdx");
	PROBE(displaced, "-2@6(%%rdi,%%rsi)");
	PROBE(high, "-1@%%ah");
	PROBE(second, "8@%%fs:tls@tpoff -4@8(%%rdi) 8f@%%xmm0");
#ifndef __PIE__
	PROBE(absolute, "-4@table+8");
	PROBE(scaled, "-4@table(,%%rsi,4)");
#endif
	/* One probe's sites need not have the same operands. */
	if (table[2] < 0)
		PROBE(sites, "-4@8(%%rdi)");
	else
		PROBE(sites, "-4@(%%rdi,%%rsi,4)");
	if (!table[2])
		PROBE(sizes, "1@$0");
	else
		PROBE(sizes, "-4@8(%%rdi)");
	if (table[2] == 42)
		PROBE(sizes, "1@$0");
}

/* Each is long f(long). A label has the name of the function whose entry is to be probed there. */
asm(".text\n"
".macro BEGIN name\n"
"	.globl \\name\n"
"	.type \\name, @function\n"
"\\name:	.cfi_startproc\n"
".endm\n"
".macro END name\n"
"	.cfi_endproc\n"
"	.size \\name, . - \\name\n"
".endm\n"
"BEGIN tracked; endbr64; at_tracked: push %rbx; call nap; pop %rbx; ret; END tracked\n"
"BEGIN framed; endbr64; sub $24, %rsp; mov %rdi, %rax; test %rax, %rax\n"
"	at_framed: js 1f; call nap; 1: add $24, %rsp; ret; END framed\n"
"BEGIN leaf; endbr64; lea 1(%rdi,%rdi,2), %rax; at_leaf: ret; END leaf\n"
"BEGIN clobbers; at_clobbers: xor %esi, %esi; push %rbx; call nap; pop %rbx; ret; END clobbers\n"
"BEGIN loads; at_loads: mov (%rsp), %rax; push %rbx; call nap; pop %rbx; ret; END loads\n"
"BEGIN loops; at_loops: mov $2, %eax; 1: sub $1, %eax; jnz 1b; push %rbx; call nap; pop %rbx\n"
"	ret; END loops\n"
"BEGIN borrows; jmp 2f; END borrows\n"
"BEGIN lends; at_lends: mov %rdi, %rax; 2: push %rbx; call nap; pop %rbx; ret; END lends\n"
"BEGIN increments; incq (%rdi); ret; END increments\n");

long tracked(long ms), framed(long ms), leaf(long n), clobbers(long ms), loads(long ms);
long loops(long ms), increments(long *counter);

long __distinct nap(long time)
{
	return usleep(time * 1000) + time;
}

void __distinct flushes(long time)
{
	usleep(time * 1000);
	fflush(stdout);
}

static void *supply_page(void *fd)
{
	struct uffd_msg fault;

	if (read((long)fd, &fault, sizeof(fault)) > 0 && !usleep(ms * 1000))
		ioctl((long)fd, UFFDIO_ZEROPAGE,
		      &(struct uffdio_zeropage){ { fault.arg.pagefault.address, 4096 } });
	return NULL;
}

static long __distinct wait_for_page(void)
{
	long *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const long fd = syscall(SYS_userfaultfd, 0);
	pthread_t thread;

	if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) ||
	    ioctl(fd, UFFDIO_REGISTER, &(struct uffdio_register){
			{ (long)page, 4096 }, UFFDIO_REGISTER_MODE_MISSING }))
		exit(2);

	pthread_create(&thread, NULL, supply_page, (void *)fd);
	increments(page);
	return *page;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void *fork_once(void *unused)
{
	pthread_setname_np(pthread_self(), "forker");
	/* The other thread must have written to all of its pages, or it would wait for those. */
	while (__atomic_load_n(&nr_calls, __ATOMIC_RELAXED) < 10)
		usleep(1000);
	if (!fork())
		_exit(0);
	wait(NULL);
	__atomic_store_n(&forked, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* Returns the longest call. The page of zeroes is mapped so often that a fork takes long. */
static long __distinct call_during_fork(size_t size)
{
	char *heap = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pthread_t thread;
	long longest = 0;

	madvise(heap, size, MADV_NOHUGEPAGE);
	*heap = 1;
	madvise(heap, size, MADV_POPULATE_READ);
	pthread_create(&thread, NULL, fork_once, NULL);
	while (!usleep(1000) && !__atomic_load_n(&forked, __ATOMIC_RELAXED)) {
		const long began = now_ms();

		leaf(0);
		longest = now_ms() - began > longest ? now_ms() - began : longest;
		if (nr_calls < 10)
			__atomic_add_fetch(&nr_calls, 1, __ATOMIC_RELAXED);
	}
	return longest;
}

static void step(const char *word)
{
	void (*through)(long time) = flushes;

	asm("" : "+r" (through));
	if (!strcmp(word, "forms")) {
		table[2] = ms;
		hit_each_form();
	} else if (!strcmp(word, "entries")) {
		printf("%ld %ld %ld ", tracked(ms), framed(ms), leaf(ms));
		printf("%ld %ld %ld\n", clobbers(ms), loads(ms), loops(ms));
	} else if (!strcmp(word, "cheap")) {
		printf("%ld\n", tracked(ms) + framed(ms) + leaf(ms));
	} else if (!strcmp(word, "flush")) {
		through(ms);
	} else if (!strcmp(word, "page")) {
		printf("%ld\n", wait_for_page());
	} else if (!strcmp(word, "fork")) {
		printf("%ld\n", call_during_fork(ms << 30));
	} else if (!strcmp(word, "pause")) {
		close(creat("paused", 0600));
		while (access("go", F_OK))
			usleep(5000);
	}
}

int main(int argc, char **argv)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 1; i + 1 < argc; i += 2) {
		ms = atol(argv[i + 1]);
		step(argv[i]);
	}
	return 0;
}
