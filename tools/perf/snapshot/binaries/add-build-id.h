/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving a copy of a binary a build id, without which no reader looks for it in a cache. Go's
 * linker gave none before 1.24. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_ADD_BUILD_ID_H
#define __PERF_SNAPSHOT_BINARIES_ADD_BUILD_ID_H

struct build_id;

/**
 * snapshot_elf__add_build_id() - add a section with that note
 * @fd: the copy, open for reading and writing. It is not trusted.
 * @id: the build id, of the largest size
 *
 * Return: 0; -ENOEXEC unless it is a 64-bit ELF file of our byte order; or a negative errno.
 */
int snapshot_elf__add_build_id(int fd, const struct build_id *id);

#endif /* __PERF_SNAPSHOT_BINARIES_ADD_BUILD_ID_H */
