/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The header's table of build ids. The mappings have them too, but hotspot and Perfetto look
 * only here. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H
#define __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H

#include "snapshot/file/template.h"

struct build_id;

/**
 * snapshot_build_id_table__add() - append an entry
 * @table: the feature's bytes
 * @name: of the file
 * @id: its build id
 * @cpumode: PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_build_id_table__add(struct strbuf *table, const char *name, const struct build_id *id,
				 u16 cpumode);

/**
 * snapshot_template__list_build_ids() - make the table for the next file
 * @template: gets it
 * @history: the file's records of tasks
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_template__list_build_ids(struct snapshot_template *template,
				      const struct strbuf *history);

#endif /* __PERF_SNAPSHOT_FILE_BUILD_ID_TABLE_H */
