// SPDX-License-Identifier: GPL-2.0
/* Putting the gate, the budgets and the tables together. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/time-utils.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/settings.h"
#include "snapshot/events/configure.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/file/landmarks.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/stack/unwinder.h"
#include "snapshot/stall/gate.h"
#include "snapshot/stall/pace.h"
#include "snapshot/stall/quotas.h"
#include "snapshot/stall/stalls.h"

/* About 12,000 context switches a second, or 26,000 packed ones, and 8,000 block requests. */
#define STREAM_BUDGET	(2500 * 1000)

#define STUCK_NS	(20 * NSEC_PER_MSEC)

struct snapshot_stalls {
	struct snapshot_gate *gate;
	struct snapshot_pace paces[2];
	struct snapshot_quotas quotas;
	bool host_pids, hangs;

	struct snapshot_events *events;
	struct snapshot_capture *capture;
	const struct snapshot_unwinder *unwinder;
};

/* The compiler may have given it a suffix. */
static const char *find_finish_switch(void)
{
	const struct snapshot_kernel_function *function;

	snapshot_kernel_functions__for_each(function) {
		const char *name = snapshot_kernel_function__name(function);

		if (strstarts(name, "finish_task_switch") && !strstr(name, ".cold"))
			return name;
	}
	return "finish_task_switch";
}

static int list_landmarks(struct strbuf *table)
{
	const struct snapshot_kernel_function *function;
	int err = 0;

	snapshot_kernel_functions__for_each(function) {
		struct snapshot_landmark landmark = { function->start, function->size, "" };

		if (err || !function->is_landmark)
			continue;

		strlcpy(landmark.name, snapshot_kernel_function__name(function),
			sizeof(landmark.name));
		err = strbuf_add(table, &landmark, sizeof(landmark));
	}
	return err;
}

static struct snapshot_gate *new_gate(const struct snapshot_stalls *stalls, const char *choice)
{
	struct snapshot_gate *gate = NULL;

	if (!snapshot_stall_profile__may_see_all() || snapshot_is_locked_down())
		return NULL;

	if (!*choice || !strcmp(choice, "kernel"))
		gate = snapshot_gate__new_kernel();
	if (!gate && (!*choice || !strcmp(choice, "bpf")))
		gate = snapshot_gate__new_bpf(find_finish_switch());
	if (!gate && (!*choice || !strcmp(choice, "user")) && stalls->host_pids)
		gate = snapshot_gate__new_user();
	return gate;
}

static u64 kind_of(const struct snapshot_stalls *stalls)
{
	return stalls->gate ? stalls->gate->ops->kind : SNAPSHOT_GATE_NONE;
}

static void warn_of_gaps(const struct snapshot_stalls *stalls)
{
	const bool only_pids = !stalls->host_pids && !snapshot_is_locked_down() &&
			       snapshot_stall_profile__may_see_all();

	if (!stalls->gate)
		pr_warning("--snapshot-stalls: the scheduler cannot be watched, so 'perf snapshot why' will know when a thread waited, but not where or for whom; %s\n",
			   only_pids ? "allow BPF, or " SNAPSHOT_HOST_PIDS_REMEDY :
				       snapshot_tracing_remedy());
	else if (!snapshot_kernel_functions__next(NULL))
		pr_warning("--snapshot-stalls: the kernel's addresses are hidden, so 'perf snapshot why' will know little of what a wait was for; it takes CAP_SYSLOG, and a kernel.kptr_restrict under 2\n");

	if (stalls->gate && only_pids)
		pr_warning("--snapshot-stalls: threads outside this pid namespace have no names, and only long waits are recorded; %s\n",
			   SNAPSHOT_HOST_PIDS_REMEDY);
}

int snapshot_stalls__choose(struct snapshot_options *options)
{
	const char *choice = getenv("PERF_SNAPSHOT_WAITS") ?: "";
	struct snapshot_stalls *stalls = zalloc(sizeof(*stalls));

	if (!stalls) {
		pr_err("No memory for --snapshot-stalls\n");
		return -ENOMEM;
	}

	options->profile = stalls;
	stalls->host_pids = snapshot_sees_host_pids();
	stalls->paces[0] = (struct snapshot_pace){
		SNAPSHOT_ROLE_SWITCHES, SNAPSHOT_LOSS_SWITCHES, .budget = STREAM_BUDGET,
	};
	stalls->paces[1] = (struct snapshot_pace){
		SNAPSHOT_ROLE_REQUESTS, SNAPSHOT_LOSS_REQUESTS, .budget = STREAM_BUDGET,
	};
	snapshot_kernel_functions__update();
	stalls->gate = new_gate(stalls, choice);
	if (*choice && !stalls->gate) {
		pr_err("PERF_SNAPSHOT_WAITS=%s: give 'user' or 'bpf', or 'kernel' on one with CONFIG_PERF_SCHED_WAIT, as root; -v shows why BPF fails\n",
		       choice);
		return -EINVAL;
	}

	warn_of_gaps(stalls);
	options->plain_switches = !stalls->gate;
	options->set_aside = stalls->gate ? stalls->gate->bytes : 0;
	return snapshot_stall_profile__add(options, kind_of(stalls) == SNAPSHOT_GATE_BPF,
					   kind_of(stalls) == SNAPSHOT_GATE_KERNEL);
}

int snapshot_stalls__connect(struct snapshot_stalls *stalls, const struct evsel *evsel, int cpu,
			     int fd)
{
	const enum snapshot_role role = snapshot_evsel_info(evsel)->role;

	if (!snapshot_role__has_waits(role) || !stalls->gate->ops->connect)
		return 0;

	return stalls->gate->ops->connect(stalls->gate, role, cpu, fd);
}

int snapshot_stalls__start(struct snapshot_stalls *stalls, struct snapshot_events *events,
			   struct snapshot_capture *capture,
			   const struct snapshot_unwinder *unwinder)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	struct perf_cpu cpu;
	struct evsel *evsel;
	unsigned int idx;
	int err = 0;

	if (!stalls)
		return 0;

	stalls->events = events;
	stalls->capture = capture;
	stalls->unwinder = unwinder;
	evlist__for_each_entry(recorded, evsel) {
		if (!snapshot_evsel_info(evsel)->role)
			continue;

		perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
			const int *fd = xyarray__entry(evsel->core.fd, idx, 0);

			err = err ?: snapshot_stalls__connect(stalls, evsel, cpu.cpu, *fd);
		}
	}
	if (!err && stalls->gate && stalls->gate->ops->start)
		err = stalls->gate->ops->start(stalls->gate, capture, recorded);
	return err ?: snapshot_stall_profile__opened(events) ?:
	       snapshot_quotas__start(&stalls->quotas, capture->clock);
}

void snapshot_stalls__tick(struct snapshot_stalls *stalls)
{
	for (unsigned int i = 0; stalls && i < ARRAY_SIZE(stalls->paces); i++)
		snapshot_pace__check(&stalls->paces[i], stalls->capture,
				     stalls->events->lists[SNAPSHOT_RECORDED]);
}

void snapshot_stalls__pause(struct snapshot_stalls *stalls, bool paused)
{
	if (stalls && stalls->gate && stalls->gate->ops->pause)
		stalls->gate->ops->pause(stalls->gate, paused);
}

const char *snapshot_stalls__ready_text(const struct snapshot_stalls *stalls)
{
	static const char *const texts[] = {
		[SNAPSHOT_GATE_NONE] = ", stalls without their wakers",
		[SNAPSHOT_GATE_BPF] = ", stalls by BPF",
		[SNAPSHOT_GATE_USER] = ", stalls without BPF, at the cost of a stack for each wait",
		[SNAPSHOT_GATE_KERNEL] = ", stalls by the kernel",
	};

	return stalls ? texts[kind_of(stalls)] : "";
}

void snapshot_stalls__fired(struct snapshot_stalls *stalls, u32 tid)
{
	if (stalls)
		snapshot_quotas__watch(&stalls->quotas, tid);
}

/* How much a thread that is still waiting deserves to have its stack read; or 0. */
static u64 stuckness(const struct snapshot_gate_task *task, const struct snapshot_info *info,
		     u64 age)
{
	const u32 state = task->wait.state;

	if (task->wait.kind != SNAPSHOT_WAIT_ASLEEP || age < STUCK_NS || info->incident.ended ||
	    task->pid == (u32)getpid() || (state & SNAPSHOT_TASK_NOLOAD))
		return 0;

	if (task->pid == info->head.pid)
		return BIT_ULL(62) - age;
	if (state & (SNAPSHOT_TASK_BLOCKED | SNAPSHOT_TASK_STOPPED))
		return BIT_ULL(61) - age;
	return task->nr_waits >= 10 && age > 4 * task->longest ? task->nr_waits : 0;
}

static void ask_for_stacks(const struct snapshot_stalls *stalls, struct snapshot *snapshot,
			   struct strbuf *tasks, u64 now, u64 time)
{
	struct snapshot_gate_task *end = (void *)tasks->buf + tasks->len;

	for (unsigned int i = 0; i < SNAPSHOT_STUCK_MAX; i++) {
		struct snapshot_gate_task *chosen = NULL;
		u64 most = 0;

		for (struct snapshot_gate_task *task = (void *)tasks->buf; task < end; task++) {
			u64 score = stuckness(task, &snapshot->info,
					      snapshot_ago(now, task->wait.slept));

			chosen = score > most ? task : chosen;
			most = max(most, score);
		}
		if (!chosen)
			return;

		chosen->wait.kind = 0;
		snapshot->stuck[i] = (struct snapshot_victim){
			.id = stalls->events->victim_id,
			.pid = chosen->pid, .tid = chosen->wait.tid, .time = time,
			.asked = rdclock(),
			.fd = snapshot_unwinder__ask(stalls->unwinder, chosen->pid,
						     chosen->wait.tid, /*is_victim=*/false),
		};
	}
}

int snapshot_stalls__look(struct snapshot_stalls *stalls, struct snapshot *snapshot)
{
	struct snapshot_profile profile = { .pid = getpid() };
	struct strbuf *tables = snapshot->info.tables, tasks = STRBUF_INIT;
	const struct snapshot_gate_task *task;
	struct snapshot_wait wait;
	u64 now = 0;
	int err = 0;

	if (!stalls)
		return 0;

	profile.other_pids = !stalls->host_pids;
	if (stalls->gate) {
		profile.gate = stalls->gate->ops->kind;
		profile.untracked = __atomic_load_n(stalls->gate->untracked, __ATOMIC_RELAXED);
		if (stalls->host_pids)
			err = stalls->gate->ops->look(stalls->gate, &tasks, snapshot, &now);
	}
	profile.time = snapshot_clock__now(stalls->capture->clock);

	for (size_t at = 0; !err && at < tasks.len; at += sizeof(*task)) {
		task = (void *)tasks.buf + at;
		snapshot_gate_task__report(task, now, task->wait.kind, &wait);
		err = strbuf_add(&tables[SNAPSHOT_TABLE_THREADS], &wait, sizeof(wait));
	}
	ask_for_stacks(stalls, snapshot, &tasks, now, profile.time);
	strbuf_release(&tasks);
	return err ?: strbuf_add(&tables[SNAPSHOT_TABLE_PROFILE], &profile, sizeof(profile));
}

static int list_devices(struct strbuf *table)
{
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

int snapshot_stalls__describe(struct snapshot_stalls *stalls, struct snapshot *snapshot)
{
	struct strbuf *tables = snapshot->info.tables;
	struct snapshot_profile *profile = (void *)tables[SNAPSHOT_TABLE_PROFILE].buf;

	if (!stalls)
		return 0;

	return snapshot_quotas__describe(&stalls->quotas, &snapshot->info, &profile->quotas_read) ?:
	       list_landmarks(&tables[SNAPSHOT_TABLE_LANDMARKS]) ?:
	       list_devices(&tables[SNAPSHOT_TABLE_DEVICES]);
}

void snapshot_stalls__stop(struct snapshot_stalls *stalls)
{
	if (!stalls)
		return;

	if (stalls->gate)
		stalls->gate->ops->close(stalls->gate);
	stalls->gate = NULL;
	stalls->hangs = stalls->hangs || !snapshot_quotas__stop(&stalls->quotas);
}

void snapshot_stalls__delete(struct snapshot_stalls *stalls)
{
	snapshot_stalls__stop(stalls);
	if (!stalls || stalls->hangs)
		return;

	free(stalls);
}
