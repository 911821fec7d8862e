// SPDX-License-Identifier: GPL-2.0
/* Call a function that begins with endbr64 so many times, and print the nanoseconds of one call. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define __distinct	__attribute__((__noipa__))

long __distinct work(long n)
{
	return n + 1;
}

long __distinct handle(long n)
{
	return work(n) + n;
}

int main(int argc, char **argv)
{
	const long calls = atol(argv[1]);
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (long i = 0; i < calls; i++)
		handle(i);
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%.0f\n", ((to.tv_sec - from.tv_sec) * 1e9 + to.tv_nsec - from.tv_nsec) / calls);
	return 0;
}
