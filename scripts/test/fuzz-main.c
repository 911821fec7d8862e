// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's way into the target that $FUZZ_TARGET names. */
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>

#include "tests/snapshot-fuzz.h"
#include "util/debug.h"

/* In place of all of perf's messages. */
int verbose;

int eprintf(int level __maybe_unused, int var __maybe_unused, const char *fmt __maybe_unused, ...)
{
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct snapshot_fuzz_target *target = snapshot_fuzz_targets;

	while (strcmp(target->name, getenv("FUZZ_TARGET")))
		target++;
	target->run(data, size);
	return 0;
}
