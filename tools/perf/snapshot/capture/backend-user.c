// SPDX-License-Identifier: GPL-2.0
/* Capture on any kernel. Nothing is ever frozen, so there is little to tell anybody. */
#include <errno.h>
#include <linux/compiler.h>

#include "snapshot/capture/backend.h"

static int add_ring(struct snapshot_backend *backend __maybe_unused,
		    const struct snapshot_ring *ring __maybe_unused)
{
	return 0;
}

static void remove_ring(struct snapshot_backend *backend __maybe_unused,
			const struct snapshot_ring *ring __maybe_unused)
{
}

static int add_trigger(struct snapshot_backend *backend __maybe_unused,
		       const struct evsel *evsel __maybe_unused, int fd __maybe_unused)
{
	return 0;
}

static bool mute(struct snapshot_backend *backend __maybe_unused, int fd __maybe_unused,
		 u64 holdoff_ns __maybe_unused)
{
	return true;
}

static int add_aux(struct snapshot_backend *backend __maybe_unused, int fd __maybe_unused)
{
	return -EOPNOTSUPP;
}

static int copy_rings(struct snapshot_backend *backend, struct snapshot_copy *copy)
{
	return snapshot_copy__live(backend->writers, copy);
}

static bool is_frozen(struct snapshot_backend *backend __maybe_unused, bool wait __maybe_unused)
{
	return false;
}

static void rearm(struct snapshot_backend *backend __maybe_unused, u64 holdoff_ns __maybe_unused)
{
}

static const struct snapshot_backend_ops user_ops = {
	.name		= "user",
	.copies		= 2,
	.add_ring	= add_ring,
	.remove_ring	= remove_ring,
	.add_trigger	= add_trigger,
	.mute		= mute,
	.add_aux	= add_aux,
	.copy		= copy_rings,
	.frozen		= is_frozen,
	.rearm		= rearm,
};

void snapshot_backend__init_user(struct snapshot_backend *backend,
				 struct snapshot_wait_writers *writers)
{
	*backend = (struct snapshot_backend){ &user_ops, writers, -1 };
}
