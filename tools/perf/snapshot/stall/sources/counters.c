// SPDX-License-Identifier: GPL-2.0
/*
 * Time that only the kernel's counters tell of: what a hypervisor or hard interrupts took from each
 * CPU, and how long each block device was busy. They are read once a second. These two files wait
 * for nothing, so the main thread does it.
 */
#include <ctype.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/base/id-map.h"
#include "snapshot/stall/source.h"

#define ROWS_MAX	16384

/* Less than this between two readings explains no stall. */
#define WORTH_NS	(20 * NSEC_PER_MSEC)

static struct {
	const struct snapshot_clock *clock;	/* NULL until the start */
	struct mutex lock;			/* for what follows */
	struct hashmap totals;			/* by kind and id */
	u64 previous, now;			/* the times of the last two readings */
	struct snapshot_counted rows[ROWS_MAX];
	unsigned int nr_rows;			/* how many there have ever been */
} counters;

static void count(enum snapshot_counted_kind kind, u32 id, u64 ns)
{
	const long key = id * 4UL + kind;
	const bool known = snapshot_id_map__find(&counters.totals, key);
	u64 *total = snapshot_id_map__findnew(&counters.totals, key, sizeof(*total));

	if (!total)
		return;

	if (known && ns >= *total + WORTH_NS)
		counters.rows[counters.nr_rows++ % ROWS_MAX] = (struct snapshot_counted){
			counters.now, counters.previous, ns - *total, kind, id,
		};
	*total = ns;
}

static void read_cpus(void)
{
	const u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
	FILE *file = fopen("/proc/stat", "re");
	unsigned long long interrupts, stolen;
	unsigned int cpu;
	char line[256];

	while (file && fgets(line, sizeof(line), file) && strstarts(line, "cpu")) {
		if (!isdigit(line[3]) || sscanf(line, "cpu%u %*s %*s %*s %*s %*s %llu %*s %llu",
						&cpu, &interrupts, &stolen) != 3)
			continue;

		count(SNAPSHOT_COUNTED_INTERRUPTS, cpu, interrupts * tick_ns);
		count(SNAPSHOT_COUNTED_STOLEN, cpu, stolen * tick_ns);
	}
	if (file)
		fclose(file);
}

static void read_devices(void)
{
	FILE *file = fopen("/proc/diskstats", "re");
	unsigned int major, minor;
	unsigned long long busy;
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%u %u %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu", &major,
			   &minor, &busy) == 3)
			count(SNAPSHOT_COUNTED_BUSY, major << SNAPSHOT_MINOR_BITS | minor,
			      busy * NSEC_PER_MSEC);
	}
	if (file)
		fclose(file);
}

static void read_all(void)
{
	counters.previous = counters.now;
	counters.now = snapshot_clock__now(counters.clock);
	read_cpus();
	read_devices();
}

static int start(const struct snapshot_source_context *context)
{
	counters.clock = context->capture->clock;
	snapshot_mutex__init(&counters.lock);
	snapshot_id_map__init(&counters.totals);
	read_all();
	return 0;
}

static void stop(void)
{
	if (!counters.clock)
		return;

	snapshot_id_map__clear(&counters.totals);
	mutex_destroy(&counters.lock);
	counters.clock = NULL;
}

static void tick(void)
{
	mutex_lock(&counters.lock);
	if (snapshot_clock__now(counters.clock) >= counters.now + NSEC_PER_SEC)
		read_all();
	mutex_unlock(&counters.lock);
}

static int describe(struct snapshot *snapshot)
{
	struct strbuf *table = &snapshot->info.tables[SNAPSHOT_TABLE_COUNTED];
	u64 first, last;
	int err = 0;

	snapshot_info__sample_times(&snapshot->info, &first, &last);
	mutex_lock(&counters.lock);
	read_all();
	for (unsigned int i = counters.nr_rows - min_t(unsigned int, counters.nr_rows, ROWS_MAX);
	     !err && i < counters.nr_rows; i++) {
		const struct snapshot_counted *row = &counters.rows[i % ROWS_MAX];

		if (row->to > first)
			err = strbuf_add(table, row, sizeof(*row));
	}
	mutex_unlock(&counters.lock);
	return err;
}

const struct snapshot_source snapshot_source_counters = {
	.name		= "counters",
	.start		= start,
	.tick		= tick,
	.describe	= describe,
	.stop		= stop,
};
