// SPDX-License-Identifier: GPL-2.0
/* The names of chunks. Every later release must read them. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "snapshot/base/array.h"
#include "snapshot/file/chunk.h"

struct snapshot_chunk_name snapshot_chunk__name(const struct snapshot_chunk *chunk,
						const char *suffix)
{
	const unsigned long long from_ms = chunk->from / NSEC_PER_MSEC;
	const time_t seconds = from_ms / MSEC_PER_SEC;
	struct snapshot_chunk_name name;
	char date[24];
	struct tm tm;

	strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &tm));
	scnprintf(name.s, sizeof(name.s), "%08llu-%s.%03lluZ-%llums-%08x-%08x%s",
		  (unsigned long long)chunk->serial, date, from_ms % MSEC_PER_SEC,
		  chunk->to / NSEC_PER_MSEC - from_ms, chunk->run, chunk->sum, suffix);
	return name;
}

bool snapshot_chunk__parse(struct snapshot_chunk *chunk, const char *name)
{
	unsigned long long serial;
	unsigned int ms, length;
	struct tm tm = { };

	if (sscanf(name, "%llu-%4d%2d%2dT%2d%2d%2d.%3uZ-%ums-%x-%x", &serial, &tm.tm_year,
		   &tm.tm_mon, &tm.tm_mday, &tm.tm_hour, &tm.tm_min, &tm.tm_sec, &ms, &length,
		   &chunk->run, &chunk->sum) != 11)
		return false;

	tm.tm_year -= 1900;
	tm.tm_mon--;
	chunk->serial = serial;
	chunk->from = ((u64)timegm(&tm) * MSEC_PER_SEC + ms) * NSEC_PER_MSEC;
	chunk->to = chunk->from + (u64)length * NSEC_PER_MSEC;
	chunk->fd = -1;
	return !strcmp(name, snapshot_chunk__name(chunk, SNAPSHOT_CHUNK_SUFFIX).s);
}

/* This is FNV-1a with 32 bits. It is there for accidents, and is no defence against a forger. */
int snapshot_chunk__sum(int fd, u32 *sum)
{
	u32 hash = 2166136261U;
	u8 buf[64 * 1024];
	ssize_t len;

	for (off_t at = 0; (len = pread(fd, buf, sizeof(buf), at)) > 0; at += len) {
		for (ssize_t i = 0; i < len; i++)
			hash = (hash ^ buf[i]) * 16777619U;
	}
	*sum = hash;
	return len < 0 ? -errno : 0;
}

int snapshot_chunks__list(struct strbuf *chunks, const char *dir)
{
	DIR *entries = opendir(dir);
	struct snapshot_chunk chunk;
	const struct dirent *entry;
	int err = 0;

	if (!entries)
		return -errno;

	while (!err && (entry = readdir(entries))) {
		if (snapshot_chunk__parse(&chunk, entry->d_name))
			err = strbuf_add(chunks, &chunk, sizeof(chunk));
	}
	closedir(entries);
	snapshot_array__sort(chunks, sizeof(chunk));
	return err;
}
