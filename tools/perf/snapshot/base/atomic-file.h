/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H
#define __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* A file that has no proper name until it is whole. */
struct snapshot_atomic_file {
	int fd;
	char *temp;	/* its name meanwhile, where a file cannot be without one */
};

int snapshot_atomic_file__open(struct snapshot_atomic_file *draft, const char *path);
int snapshot_atomic_file__name(struct snapshot_atomic_file *draft, const char *path, bool replace);
void snapshot_atomic_file__close(struct snapshot_atomic_file *draft);

void snapshot_path__absolute(char *buf, size_t size, const char *path);
int snapshot_path__link(const char *existing, const char *path);
int snapshot_path__copy_start(int from, u64 size, const char *path);
void snapshot_path__sweep(const char *path);

static inline int snapshot_path__copy(int from, const char *path)
{
	return snapshot_path__copy_start(from, ~0ULL, path);
}

#endif /* __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H */
