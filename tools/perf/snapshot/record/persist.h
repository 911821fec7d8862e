/* SPDX-License-Identifier: GPL-2.0 */
/* --snapshot-persist: the recorder's use of the region. For the main thread. */
#ifndef __PERF_SNAPSHOT_RECORD_PERSIST_H
#define __PERF_SNAPSHOT_RECORD_PERSIST_H

#include "snapshot/persist/journal.h"

struct snapshot_recorder;

/*
 * These come in this order, and report their own errors. With "auto", a failure leaves ordinary
 * rings. The first is due after the helpers have been forked, and the second once the rings have
 * been made, but before any event writes to them.
 */
int snapshot_persist__open(struct snapshot_recorder *rec);
int snapshot_persist__place(struct snapshot_recorder *rec);
int snapshot_persist__start(struct snapshot_recorder *rec);

/* A recorder that ends in order leaves nothing to recover. Its rings must have been closed. */
void snapshot_persist__exit(struct snapshot_recorder *rec);

#endif /* __PERF_SNAPSHOT_RECORD_PERSIST_H */
