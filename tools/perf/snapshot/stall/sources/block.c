// SPDX-License-Identifier: GPL-2.0
/* Block requests, the writers that are made to wait for them, and the names of the devices. */
#include <stdio.h>

#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		.name = "block:block_bio_queue", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .ring_size = 512 << 10, .gives = "each device",
	}, {
		.name = "block:block_rq_complete", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .gives = "each device",
	}, {
		.name = "writeback:balance_dirty_pages", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .gives = "who dirtied the most pages",
	},
	{ }
};

static int list_devices(struct snapshot *snapshot)
{
	struct strbuf *table = &snapshot->info.tables[SNAPSHOT_TABLE_DEVICES];
	FILE *file = fopen("/proc/partitions", "re");
	unsigned int major, minor;
	char line[128];
	int err = 0;

	while (!err && file && fgets(line, sizeof(line), file)) {
		struct snapshot_device device = { };

		if (sscanf(line, "%u %u %*s %31s", &major, &minor, device.name) != 3)
			continue;

		device.dev = major << SNAPSHOT_MINOR_BITS | minor;
		err = strbuf_add(table, &device, sizeof(device));
	}
	if (file)
		fclose(file);
	return err;
}

const struct snapshot_source snapshot_source_block = {
	.events			= events,
	/* About 8,000 requests. */
	.bytes_per_second	= 2500 * 1000,
	.loss			= SNAPSHOT_LOSS_REQUESTS,
	.spilled_per_second	= SNAPSHOT_SPILLED_EVENTS,
	.describe		= list_devices,
};
