// SPDX-License-Identifier: GPL-2.0
/* The command line of flight-recorder mode: when it applies, and what it refuses. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <internal/lib.h>
#include <linux/ctype.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/synthetic-events.h"
#include "util/util.h"
#include "perf.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/units.h"
#include "snapshot/ring/ring.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stack-copy.h"
#include "snapshot/probe/probes.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/stall/stalls.h"
#include "snapshot/output/quota.h"
#include "snapshot/record/options.h"
#include "snapshot/record/watcher.h"

/* Low enough to leave on where a timer interrupt is a VM exit, and out of step with the tick. */
#define DEFAULT_RATE	249
#define KEEP_MAX	100000
#define QUOTA_MIN	SZ_1M
#define SHARE_MIN	4096
#define STACK_MIN	256
#define STACK_MAX	(64 * 1024)

#define SPILL_FOR_HISTORY_NS	(300ULL * NSEC_PER_SEC)

/* Below this, a number without a unit was hardly meant as bytes. */
#define BARE_MIN	(64 * 1024)

static int warn_if_bare(const char *option, const char *text, const u64 *bytes)
{
	if (snapshot_size__is_bare(text) && *bytes < BARE_MIN)
		pr_warning("%s: %llu has no unit, so it is bytes; did you mean %lluM?\n", option,
			   (unsigned long long)*bytes, (unsigned long long)*bytes);
	return 0;
}

static int parse_memory(const char *option, const char *text, u64 *bytes)
{
	return snapshot_parse_size(option, text, bytes) ?: warn_if_bare(option, text, bytes);
}

int snapshot_options__parse_pages(unsigned int *pages, const char *text)
{
	const struct snapshot_text plain = snapshot_size__for_mmap(text);

	return __evlist__parse_mmap_pages(pages, *plain.s ? plain.s : text);
}

static int parse_keep(struct snapshot_options *options, const char *option, const char *text)
{
	char more;

	options->keep_given = true;
	options->keep_files = 0;
	options->keep_bytes = 0;
	if (strpbrk(text, "bBkKmMgGtT"))
		return snapshot_parse_size(option, text, &options->keep_bytes);

	if (strlen(text) < 12 && snapshot_size__is_bare(text) && sscanf(text, "%*u %c", &more) < 1)
		options->keep_files = strtoull(text, NULL, 10);
	if (options->keep_files && options->keep_files <= KEEP_MAX)
		return 0;

	pr_err("%s: '%s' is neither a count from 1 to %d nor a size such as 500M\n", option, text,
	       KEEP_MAX);
	return -EINVAL;
}

static int parse_quota(struct snapshot_options *options, const char *option, const char *text)
{
	int err = snapshot_parse_size(option, text, &options->quota);

	if (err || options->quota >= QUOTA_MIN)
		return err;

	pr_err("%s: '%s' would hardly hold one snapshot; give at least 1M\n", option, text);
	return -EINVAL;
}

static int parse_ring(struct snapshot_options *options, const char *option, const char *text)
{
	struct evlist *evlist = *options->evlistp;
	struct evsel *evsel;
	bool last = true;

	if (evlist__empty(evlist) || snapshot_evsel_info(evlist__last(evlist))->trigger) {
		pr_err("%s must follow the -e whose events it is for\n", option);
		return -EINVAL;
	}
	if (options->nr_ring_sizes == SNAPSHOT_RING_OPTIONS_MAX) {
		pr_err("%s can be given at most %d times\n", option, SNAPSHOT_RING_OPTIONS_MAX);
		return -EINVAL;
	}

	evlist__for_each_entry_reverse(evlist, evsel) {
		if (!last && evsel->cmdline_group_boundary)
			break;
		if (!snapshot_evsel_info__findnew(evsel))
			return -ENOMEM;
		snapshot_evsel_info__findnew(evsel)->group = 1 + options->nr_ring_sizes;
		last = false;
	}
	return parse_memory(option, text, &options->ring_sizes[options->nr_ring_sizes++]);
}

static int parse_exec(struct snapshot_options *options, const char *option, const char *text)
{
	options->exec = text;
	if (text[strspn(text, " \t")])
		return 0;

	pr_err("%s: the command is empty\n", option);
	return -EINVAL;
}

static int parse_persist(struct snapshot_options *options, const char *text, bool unset)
{
	if (text && strcasecmp(text, "auto")) {
		pr_err("--snapshot-persist: '%s' is not 'auto'; give that, or no value\n", text);
		return -EINVAL;
	}

	options->persist = unset ? SNAPSHOT_PERSIST_NO :
			   text ? SNAPSHOT_PERSIST_AUTO : SNAPSHOT_PERSIST_YES;
	return 0;
}

int snapshot_options__parse(const struct option *opt, const char *text, int unset)
{
	const char *name = opt->long_name + strlen("snapshot-");
	struct snapshot_options *options = opt->value;
	char option[32];

	scnprintf(option, sizeof(option), "--%s", opt->long_name);
	if (!options->first_given)
		options->first_given = opt->long_name;

	if (!strcmp(name, "stalls")) {
		options->stalls = !unset;
		return 0;
	}

	if (!strcmp(name, "persist"))
		return parse_persist(options, text, unset);

	options->after_given |= !strcmp(name, "after");
	if (unset && !strcmp(name, "after")) {
		options->after = 0;
		return 0;
	}
	if (unset) {
		pr_err("%s cannot be negated; leave it out instead\n", option);
		return -EINVAL;
	}

	if (!strcmp(name, "keep"))
		return parse_keep(options, option, text);
	if (!strcmp(name, "on"))
		return snapshot_trigger__add(&options->triggers, *options->evlistp, text);
	if (!strcmp(name, "ring"))
		return parse_ring(options, option, text);
	if (!strcmp(name, "exec"))
		return parse_exec(options, option, text);
	if (!strcmp(name, "after"))
		return snapshot_parse_time(option, text, &options->after);
	if (!strcmp(name, "interval"))
		return snapshot_parse_time(option, text, &options->interval);
	if (!strcmp(name, "window"))
		return snapshot_parse_time(option, text, &options->window);
	if (!strcmp(name, "exec-timeout"))
		return snapshot_parse_time(option, text, &options->exec_timeout);
	if (!strcmp(name, "quota"))
		return parse_quota(options, option, text);
	if (!strcmp(name, "cache"))
		return parse_memory(option, text, &options->cache_size);
	if (!strcmp(name, "history"))
		return snapshot_parse_time_or_size(option, text, &options->history_time,
						   &options->history_size) ?:
		       warn_if_bare(option, text, &options->history_size);
	if (!strcmp(name, "memory"))
		return snapshot_parse_size_or_share(option, text, snapshot_memory().limit,
						    &options->memory) ?:
		       warn_if_bare(option, text, &options->memory);

	options->spill = true;
	return snapshot_parse_time_or_size(option, text, &options->spill_time,
					   &options->spill_size) ?:
	       warn_if_bare(option, text, &options->spill_size);
}

int snapshot_options__parse_call_graph(struct snapshot_options *options, const char **text)
{
	const char *size = *text ? strchrnul(*text, ',') : NULL;
	u64 bytes = 0;

	options->unwind = *text && size - *text == strlen("auto") && strstarts(*text, "auto");
	if (!options->unwind)
		return 0;

	if (!snapshot_unwind_regs()) {
		pr_err("--call-graph auto takes x86-64, and a perf that is built with libdw; give fp or dwarf\n");
		return -EINVAL;
	}
	if (*size && snapshot_parse_size("--call-graph auto", size + 1, &bytes))
		return -EINVAL;
	if (*size && (bytes < STACK_MIN || bytes > STACK_MAX)) {
		pr_err("--call-graph auto: give from %d bytes to 64K of stack, not %s\n", STACK_MIN,
		       size + 1);
		return -EINVAL;
	}

	/* The kernel wants a multiple of 8 that is less than USHRT_MAX. */
	options->stack_size = min_t(u64, round_up(bytes, sizeof(u64)), STACK_MAX - sizeof(u64));
	*text = "fp";
	return 0;
}

/* -S[e][SIZE]. A trace unit's own parser gets the size as a plain number. */
static int parse_snapshot_argument(struct snapshot_options *options, struct record_opts *opts,
				   bool aux)
{
	const char *text = opts->auxtrace_snapshot_opts;
	char *end;

	options->on_exit = *text == 'e';
	text += options->on_exit;
	if (!strncasecmp(text, "0x", 2))
		options->share = strtoull(text, &end, 16);
	if (*text && (!options->share || *end) && snapshot_parse_size("-S", text, &options->share))
		return -EINVAL;
	if (*text && options->share < SHARE_MIN) {
		pr_err("-S: %s bytes is too little; give at least 4K\n", text);
		return -EINVAL;
	}

	if (options->share)
		scnprintf(options->aux_opts, sizeof(options->aux_opts), "%llu",
			  (unsigned long long)options->share);
	opts->auxtrace_snapshot_opts = aux ? options->aux_opts : NULL;
	return 0;
}

static const char *conflicting_term(struct evlist *evlist)
{
	struct evsel_config_term *term;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		term = evsel__get_config_term(evsel, OVERWRITE);
		if (term && !term->val.overwrite)
			return "the no-overwrite term";
		term = evsel__get_config_term(evsel, TIME);
		if (term && !term->val.time)
			return "the time=0 term";
		if (evsel__get_config_term(evsel, AUX_SAMPLE_SIZE))
			return "the aux-sample-size term";
	}
	return NULL;
}

static int refuse_conflicts(const struct snapshot_options *options, const struct record_opts *opts,
			    const char *conflict)
{
	const struct {
		bool given;
		const char *name;
	} table[] = {
		{ !strcmp(options->path, "-"),			"-o -" },
		{ opts->threads_spec,				"--threads" },
		{ opts->nr_cblocks,				"--aio" },
		{ opts->affinity != PERF_AFFINITY_SYS,		"--affinity" },
		{ opts->mmap_flush > 1,				"--mmap-flush" },
		{ opts->no_buffering,				"--no-buffering" },
		{ opts->kcore,					"--kcore" },
		{ opts->auxtrace_sample_opts,			"--aux-sample" },
		{ opts->inherit_stat,				"--stat" },
		{ opts->tail_synthesize,			"--tail-synthesize" },
		{ opts->synth != PERF_SYNTH_ALL,		"--synth" },
		{ !opts->sample_time,				"--no-timestamp" },
		{ perf_guest,					"--guest" },
	};

	for (unsigned int i = 0; !conflict && i < ARRAY_SIZE(table); i++) {
		if (table[i].given)
			conflict = table[i].name;
	}
	conflict = conflict ?: conflicting_term(*options->evlistp);
	if (conflict) {
		pr_err("%s cannot be used in flight-recorder mode (-S); leave one of them out\n",
		       conflict);
		return -EINVAL;
	}

	if (options->share && (options->window || options->spill)) {
		pr_err("A size after -S contradicts --snapshot-%s; leave one of them out\n",
		       snapshot_options__has_history(options) ? "history" :
		       options->spill ? "spill" : "window");
		return -EINVAL;
	}
#ifndef HAVE_ZSTD_SUPPORT
	if (options->spill) {
		pr_err("--snapshot-spill needs a perf that is built with libzstd\n");
		return -EINVAL;
	}
#endif
	return 0;
}

static int refuse_trace(const struct snapshot_options *options, bool traces)
{
	if (!traces || !snapshot_options__has_history(options))
		return 0;

	pr_err("--snapshot-history cannot keep a hardware trace; record that with a second recorder\n");
	return -EINVAL;
}

/* A call would be seen to begin, and then end in a thread that is not recorded. */
static int refuse_some_threads(const struct snapshot_options *options, struct record_opts *opts)
{
	const struct snapshot_trigger *trigger;

	if (target__has_cpu(&opts->target) ||
	    !(opts->target.tid || opts->target.per_thread || opts->no_inherit))
		return 0;

	list_for_each_entry(trigger, &options->triggers, node) {
		if (snapshot_trigger__in_go(trigger)) {
			pr_err("--snapshot-on '%s': goroutines change threads, so all must be recorded; leave out -t, -i and --per-thread\n",
			       trigger->text);
			return -EINVAL;
		}
	}
	return 0;
}

/* Defaults and the trace unit's set-up must not take a trigger for an event to record. */
static int set_triggers_aside(struct snapshot_options *options, const struct target *target)
{
	struct evlist *evlist = *options->evlistp;
	struct evsel *evsel, *next;
	LIST_HEAD(all);

	options->trigger_events = evlist__new();
	if (!options->trigger_events) {
		pr_err("No memory for the triggers\n");
		return -ENOMEM;
	}

	evlist__for_each_entry_safe(evlist, next, evsel) {
		evlist__remove(evlist, evsel);
		list_add_tail(&evsel->core.node, &all);
	}
	list_for_each_entry_safe(evsel, next, &all, core.node) {
		list_del_init(&evsel->core.node);
		if (snapshot_evsel_info(evsel)->probe)
			evsel = snapshot_uprobe__trade(evsel, target);
		evlist__add(snapshot_evsel_info(evsel)->trigger ? options->trigger_events : evlist,
			    evsel);
	}
	return 0;
}

int snapshot_options__choose(struct snapshot_options *options, struct record_opts *opts,
			     struct auxtrace_record **itr, const char *conflict)
{
	int err = 0;

	if (!opts->auxtrace_snapshot_opts) {
		if (options->first_given)
			pr_err("--%s needs flight-recorder mode; add -S\n", options->first_given);
		else if (options->unwind)
			pr_err("--call-graph auto needs flight-recorder mode; add -S\n");
		return options->first_given || options->unwind ? -EINVAL : 0;
	}

	*itr = auxtrace_record__init(*options->evlistp, &err);
	if (err)
		pr_err("Cannot set up the trace unit: %s\n", strerror(-err));
	if (err || (*itr && !opts->overwrite && !options->first_given && !options->unwind))
		return err;

	options->enabled = true;
	snapshot_watcher__find_owner(&options->owner);
	options->path = options->path ?: "perf.data";
	if (snapshot_options__has_history(options) && !options->spill) {
		options->spill = true;
		options->spill_time = options->window ?: SPILL_FOR_HISTORY_NS;
	}
	options->window = options->window ?: options->spill_time;
	options->ring_pages = opts->mmap_pages;
	if (opts->mmap_pages != UINT_MAX && (u64)opts->mmap_pages * page_size > SNAPSHOT_RING_MAX)
		pr_warning("-m: that is %s; a number without a unit counts pages\n",
			   snapshot_size_text((u64)opts->mmap_pages * page_size).s);
	options->default_rate = opts->user_freq == UINT_MAX && opts->user_interval == ULLONG_MAX;
	if (options->quota && !options->keep_given)
		options->keep_files = 0;
	if (options->quota)
		options->cache_size = min(options->cache_size,
					  options->quota / SNAPSHOT_QUOTA_CACHE_SHARE);
	opts->freq = DEFAULT_RATE;
	opts->overwrite = false;
	opts->sample_time_set = true;

	return parse_snapshot_argument(options, opts, *itr) ?:
	       refuse_conflicts(options, opts, conflict) ?: refuse_trace(options, *itr) ?:
	       refuse_some_threads(options, opts) ?:
	       snapshot_triggers__take_filters(&options->triggers, *options->evlistp) ?:
	       set_triggers_aside(options, &opts->target) ?:
	       (options->stalls ? snapshot_stalls__add_default_event(*options->evlistp) : 0);
}

void snapshot_options__exit(struct snapshot_options *options)
{
	evlist__put(options->trigger_events);
	snapshot_triggers__delete(&options->triggers);
}
