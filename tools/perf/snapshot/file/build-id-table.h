/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The header's table of build ids. The mappings have them too, but hotspot and Perfetto look
 * only here. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H
#define __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H

#include "snapshot/file/template.h"

struct build_id;

int snapshot_build_id_table__add(struct strbuf *table, const char *name, const struct build_id *id,
				 u16 cpumode);

/* Make the table for the next file, from that file's records of tasks. */
int snapshot_template__list_build_ids(struct snapshot_template *template,
				      const struct strbuf *history);

#endif /* __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H */
