/* SPDX-License-Identifier: GPL-2.0 */
/* For the causes that say why a thread took page faults. */
#ifndef __PERF_SNAPSHOT_WHY_CAUSES_FAULT_H
#define __PERF_SNAPSHOT_WHY_CAUSES_FAULT_H

#include "snapshot/why/cause.h"

/* Whether a good part of the verdict's time, waiting or running, was in one of @functions. */
bool why_fault__is_mostly_in(const struct why_description *description,
			     const char *const *functions);

/* "took page faults", with their device if there is one. */
void why_fault__add_action(struct why_description *description);

#endif /* __PERF_SNAPSHOT_WHY_CAUSES_FAULT_H */
