// SPDX-License-Identifier: GPL-2.0
/*
 * A server in miniature, with USDT probes. Its arguments are steps, each a word and a
 * number; see main(). With -DRENAMED, as after a deploy, it has no request().
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define __distinct	__attribute__((__noipa__))
#define __with(what)	__attribute__((what))
#define SEMAPHORE(name)	unsigned short name##_semaphore __with(section(".probes"))

#ifdef RENAMED
#define request		serve
#endif

SEMAPHORE(shop_order__start);
SEMAPHORE(shop_order__done);

static jmp_buf on_error;

void __distinct wait_for_disk(long ms)
{
	char buffer[200];

	usleep(ms * 1000);
	asm volatile("" : : "r" (buffer) : "memory");
}

void __distinct compute(long ms)
{
	clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < end) {
		for (int i = 0; i < 1000000; i++)
			asm volatile("");
	}
}

int __distinct request(long ms, const char *name, void (*work)(long))
{
	work(ms);
	return *name;
}

/* Its END has two sites, and none is hit unless its semaphore is raised. */
void __distinct order(long ms, const char *item)
{
	if (shop_order__start_semaphore)
		STAP_PROBE3(shop, order__start, item, (int)-ms, 7);
	if (ms < 0)
		longjmp(on_error, 1);
	if (!ms) {
		if (shop_order__done_semaphore)
			STAP_PROBE1(shop, order__done, item);
		return;
	}
	wait_for_disk(ms);
	if (shop_order__done_semaphore)
		STAP_PROBE1(shop, order__done, item);
}

void __distinct accepted(long id)
{
	asm volatile("" : : "r" (id));
}

void __distinct answered(int status, long id)
{
	asm volatile("" : : "r" (status), "r" (id));
}

static void *answer(void *id)
{
	answered(200, (long)id);
	return NULL;
}

static void *accept_request(void *id)
{
	accepted((long)id);
	return NULL;
}

static void in_thread(void *(*fn)(void *), long id)
{
	pthread_t thread;

	pthread_create(&thread, NULL, fn, (void *)id);
	pthread_join(thread, NULL);
}

/* Sleeping without a signal to wake it, until the child has ended. */
static void __distinct block(long ms)
{
	if (!vfork()) {
		usleep(ms * 1000);
		_exit(0);
	}
}

static void step(const char *word, const char *value)
{
	long n = atol(value);

	if (!strcmp(word, "sleeps"))
		request(n, "asleep", wait_for_disk);
	else if (!strcmp(word, "computes"))
		request(n, "busy", compute);
	else if (!strcmp(word, "order") && !setjmp(on_error))
		order(n, n > 0 ? "slow item" : "quick item");
	else if (!strcmp(word, "accept"))
		in_thread(accept_request, n);
	else if (!strcmp(word, "answer"))
		in_thread(answer, n);
	else if (!strcmp(word, "block"))
		block(n);
	else if (!strcmp(word, "nap"))
		usleep(n * 1000);
	else if (!strcmp(word, "touch"))
		fclose(fopen(value, "w"));

	for (long id = 0; !strcmp(word, "flood") && id < n; id++)
		accepted(1000 + id);
	while (!strcmp(word, "await") && access(value, F_OK))
		usleep(5000);
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		step(argv[i], argv[i + 1]);
	return 0;
}
