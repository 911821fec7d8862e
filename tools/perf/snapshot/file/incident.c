// SPDX-License-Identifier: GPL-2.0
/* What a trigger saw, in words. */
#include <stdlib.h>
#include <string.h>

#include "snapshot/base/units.h"
#include "snapshot/file/info.h"

static const char *const names[SNAPSHOT_INCIDENT_END] = {
	[0]				= "unknown",
	[SNAPSHOT_INCIDENT_EVENT]	= "event",
	[SNAPSHOT_INCIDENT_CALL]	= "call",
	[SNAPSHOT_INCIDENT_INTERVAL]	= "interval",
	[SNAPSHOT_INCIDENT_HEARTBEAT]	= "heartbeat",
	[SNAPSHOT_INCIDENT_RUNNABLE]	= "runnable",
	[SNAPSHOT_INCIDENT_BLOCKED]	= "blocked",
	[SNAPSHOT_INCIDENT_THROTTLED]	= "throttled",
	[SNAPSHOT_INCIDENT_OOM]		= "oom",
	[SNAPSHOT_INCIDENT_CRASH]	= "crash",
	[SNAPSHOT_INCIDENT_EXIT]	= "exit",
	[SNAPSHOT_INCIDENT_KERNEL]	= "kernel",
	[SNAPSHOT_INCIDENT_PANIC]	= "panic",
	[SNAPSHOT_INCIDENT_RESTART]	= "restart",
	[SNAPSHOT_INCIDENT_RESET]	= "reset",
};

const char *snapshot_incident__name(u64 kind)
{
	return names[kind < SNAPSHOT_INCIDENT_END ? kind : 0];
}

/* A sentence wants "50 ms" rather than "50ms". */
static struct snapshot_text spaced(u64 ns)
{
	struct snapshot_text time = snapshot_time_text(ns);
	char *unit = time.s + strspn(time.s, "0123456789.");

	memmove(unit + 1, unit, strlen(unit) + 1);
	*unit = ' ';
	return time;
}

static void print_predicate(FILE *fp, const struct snapshot_info *info)
{
	const struct snapshot_incident *incident = &info->incident;
	const char *begin = info->texts[SNAPSHOT_TEXT_BEGIN] ?: "?";
	const struct snapshot_text lasted = spaced(incident->lasted);
	int status = incident->status;

	switch (incident->kind) {
	case SNAPSHOT_INCIDENT_CALL:
		fprintf(fp, "had been in %s for %s", begin, lasted.s);
		break;
	case SNAPSHOT_INCIDENT_INTERVAL:
		fprintf(fp, "had been between %s and %s for %s", begin,
			info->texts[SNAPSHOT_TEXT_END] ?: "?", lasted.s);
		break;
	case SNAPSHOT_INCIDENT_HEARTBEAT:
		fprintf(fp, "had not come to %s for %s", begin, lasted.s);
		break;
	case SNAPSHOT_INCIDENT_RUNNABLE:
		fprintf(fp, "had been waiting for a CPU for %s", lasted.s);
		break;
	case SNAPSHOT_INCIDENT_BLOCKED:
		fprintf(fp, "had been in uninterruptible sleep for %s", lasted.s);
		break;
	case SNAPSHOT_INCIDENT_THROTTLED:
		fprintf(fp, "had been held back for %s by the CPU quota of %s", lasted.s, begin);
		break;
	case SNAPSHOT_INCIDENT_OOM:
		fputs("was chosen by the OOM killer", fp);
		break;
	case SNAPSHOT_INCIDENT_CRASH:
		fprintf(fp, "crashed with signal %d (%s)", status, strsignal(status));
		break;
	case SNAPSHOT_INCIDENT_EXIT:
		fprintf(fp, "exited with status %d", status);
		break;
	default:
		fprintf(fp, "hit %s", begin);
	}
}

/* Returns false for what has happened to a thread, and not to the machine. */
static bool print_kernels(FILE *fp, const struct snapshot_info *info)
{
	const char *text = info->texts[SNAPSHOT_TEXT_BEGIN] ?: "?";

	switch (info->incident.kind) {
	case SNAPSHOT_INCIDENT_KERNEL:
		return fprintf(fp, "the kernel reported: %s", text);
	case SNAPSHOT_INCIDENT_PANIC:
		return fprintf(fp, "the kernel panicked: %s", text);
	case SNAPSHOT_INCIDENT_RESTART:
		return fprintf(fp, "the kernel was told to restart or halt");
	case SNAPSHOT_INCIDENT_RESET:
		return fprintf(fp, "the machine stopped without sealing the recording");
	default:
		return false;
	}
}

static void print_threads(FILE *fp, const struct snapshot_info *info)
{
	const struct snapshot_incident *incident = &info->incident;

	fprintf(fp, "%s (tid %d) ", info->texts[SNAPSHOT_TEXT_COMM] ?: "a thread",
		(int)info->head.tid);
	print_predicate(fp, info);
	if (info->texts[SNAPSHOT_TEXT_KEY])
		fprintf(fp, ", with %s", info->texts[SNAPSHOT_TEXT_KEY]);
	if (incident->ended > info->head.time)
		fprintf(fp, "; that ended after %s", spaced(incident->ended - incident->began).s);
}

char *snapshot_incident__sentence(const struct snapshot_info *info)
{
	char *sentence = NULL;
	size_t len;
	FILE *fp = info->incident.kind ? open_memstream(&sentence, &len) : NULL;

	if (!fp)
		return NULL;

	if (!print_kernels(fp, info))
		print_threads(fp, info);
	fclose(fp);
	return sentence;
}
