// SPDX-License-Identifier: GPL-2.0
/* The steps of an inspection, and what they share. */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>
#include <linux/time64.h>

#include "snapshot/base/thread.h"
#include "snapshot/stall/inspect/inspect.h"

/* The output is in memory twice, here and in the recorder. */
#define OUTPUT_MAX	(4 << 20)

#define format_path(path, format)				\
	do {							\
		va_list args;					\
								\
		va_start(args, format);				\
		vsnprintf(path, sizeof(path), format, args);	\
		va_end(args);					\
	} while (0)

void inspection__add(struct inspection *inspection, enum snapshot_table table, const void *row,
		     size_t size)
{
	const struct inspection_item item = { table, size };
	static size_t written;

	written += sizeof(item) + size;
	if (written > OUTPUT_MAX)
		return;

	fwrite(&item, sizeof(item), 1, inspection->out);
	fwrite(row, size, 1, inspection->out);
}

u32 inspection__add_text(struct inspection *inspection, const char *text)
{
	const u32 id = snapshot_text__id(text);

	if (!*text)
		return 0;

	if (!hashmap__add(&inspection->texts, id, 0))
		inspection__add(inspection, SNAPSHOT_TABLE_TEXTS, text, strlen(text) + 1);
	return id;
}

bool inspection__has_used(u64 ms)
{
	return snapshot_thread_cpu_time() > ms * NSEC_PER_MSEC;
}

bool inspection__read(char *buf, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	ssize_t len = 0;
	int fd;

	format_path(path, format);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		len = read(fd, buf, size - 1);
		close(fd);
	}
	buf[len > 0 ? len : 0] = '\0';
	return len > 0;
}

FILE *inspection__open(const char *format, ...)
{
	char path[PATH_MAX];

	format_path(path, format);
	return fopen(path, "re");
}

DIR *inspection__opendir(const char *format, ...)
{
	char path[PATH_MAX];

	format_path(path, format);
	return opendir(path);
}

int inspection__next_number(DIR *dir)
{
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		if (isdigit(*entry->d_name))
			return atoi(entry->d_name);
	}
	if (dir)
		closedir(dir);
	return -1;
}

void snapshot_inspect(int fd, pid_t pid, u64 time)
{
	static void (*const steps[])(struct inspection *) = {
		inspection__tasks, inspection__cgroups, inspection__descriptors,
		inspection__file_locks,
	};
	struct inspection inspection = { fdopen(fd, "w"), time, .only = pid };

	snapshot_id_map__init(&inspection.texts);
	for (unsigned int i = 0; inspection.out && i < ARRAY_SIZE(steps); i++) {
		steps[i](&inspection);

		/* The next may hang. */
		fflush(inspection.out);
	}
}
