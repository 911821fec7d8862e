// SPDX-License-Identifier: GPL-2.0
/* The requests to add and remove triggers, and the watchers' comings and goings. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/message.h"
#include "snapshot/record/recorder.h"
#include "snapshot/record/watcher.h"

/* Each takes three processes, and a ring or two on each CPU. */
#define ADDED_MAX	16

int snapshot_added_triggers__init(struct snapshot_added_triggers *added,
				  struct snapshot_recorder *rec)
{
	struct strbuf rest = { };

	*added = (struct snapshot_added_triggers){ rec, .poll_fd = epoll_create1(EPOLL_CLOEXEC) };
	INIT_LIST_HEAD(&added->list);
	if (added->poll_fd < 0)
		return -errno;

	/* Only the filters are needed of these, and only to be shown and compared. */
	snapshot_trigger_specs__of(getpid(), &added->first, &rest);
	strbuf_release(&rest);
	return 0;
}

static struct snapshot_trigger_spec spec_of(const struct snapshot_added_triggers *added,
					    const struct snapshot_trigger *trigger)
{
	const struct snapshot_trigger_spec *specs = (void *)added->first.buf;
	struct snapshot_trigger_spec spec = { };

	if (trigger->index < added->first.len / sizeof(spec) &&
	    !strcmp(specs[trigger->index].text, trigger->text))
		return specs[trigger->index];

	strlcpy(spec.text, trigger->text, sizeof(spec.text));
	return spec;
}

static void log_change(const char *change, const struct snapshot_trigger_spec *spec)
{
	char *line = NULL;
	size_t len;
	FILE *fp = quiet ? NULL : open_memstream(&line, &len);

	if (!fp)
		return;

	fputs("[ perf record: trigger ", fp);
	snapshot_escape__print(fp, spec->text);
	fprintf(fp, " %s ]\n", change);
	if (!fclose(fp))
		fputs(line, debug_file());
	free(line);
}

/* Those who wait get what the watcher has printed, without perf record's usage. */
static void answer(struct snapshot_added_triggers *added, struct snapshot_added *trigger, int err)
{
	struct snapshot_reply reply = { .err = -err };
	struct snapshot_client *client, *next;
	char *usage;

	if (trigger->messages >= 0) {
		if (pread(trigger->messages, reply.text, sizeof(reply.text) - 1, 0) <= 0 && err)
			strcpy(reply.text, strerror(-err));
		close(trigger->messages);
	}
	trigger->messages = -1;
	usage = strstr(reply.text, "\n Usage: ");
	if (usage)
		*usage = '\0';

	list_for_each_entry_safe(client, next, &trigger->clients, node)
		snapshot_server__answer(&added->rec->server, client, &reply, -1);
}

static void forget(struct snapshot_added_triggers *added, struct snapshot_added *trigger, int err)
{
	answer(added, trigger, err);
	if (trigger->sock >= 0)
		close(trigger->sock);
	if (trigger->current)
		snapshot__delete(trigger->current);
	list_del(&trigger->node);
	free(trigger);
}

void snapshot_added_triggers__exit(struct snapshot_added_triggers *added)
{
	struct snapshot_added *trigger, *next;

	if (!added->rec)
		return;

	list_for_each_entry_safe(trigger, next, &added->list, node)
		forget(added, trigger, -ESRCH);
	if (added->poll_fd >= 0)
		close(added->poll_fd);
	strbuf_release(&added->first);
	free(added->report);
	added->rec = NULL;
}

static void stop(struct snapshot_added *trigger)
{
	trigger->removed = true;
	if (trigger->sock >= 0)
		shutdown(trigger->sock, SHUT_WR);
}

/* Without a filter, a request to remove is for the trigger with whatever filter. */
static bool is_meant(const struct snapshot_trigger_spec *spec, const struct snapshot_client *client)
{
	const struct snapshot_trigger_spec *asked = &client->trigger.spec;

	if (client->request.type == SNAPSHOT_REQUEST_REMOVE && !*asked->filter &&
	    !client->trigger.exact)
		return snapshot_trigger_spec__has_text(spec, asked->text);
	return snapshot_trigger_spec__equal(spec, asked);
}

static struct snapshot_trigger *find_first(struct snapshot_added_triggers *added,
					   const struct snapshot_client *client)
{
	struct snapshot_trigger *trigger;

	list_for_each_entry(trigger, &added->rec->options->triggers, node) {
		const struct snapshot_trigger_spec spec = spec_of(added, trigger);

		if (!snapshot_trigger__removed(trigger) && is_meant(&spec, client))
			return trigger;
	}
	return NULL;
}

static struct snapshot_added *find_added(struct snapshot_added_triggers *added,
					 const struct snapshot_client *client)
{
	struct snapshot_added *trigger;

	list_for_each_entry(trigger, &added->list, node) {
		if (!trigger->removed && is_meant(&trigger->spec, client))
			return trigger;
	}
	return NULL;
}

static const char *refusal(struct snapshot_added_triggers *added)
{
	struct snapshot_recorder *rec = added->rec;
	const struct list_head *node;
	unsigned int nr = 0;

	list_for_each(node, &added->list)
		nr++;
	if (nr >= ADDED_MAX)
		return "at most 16 triggers can be added; remove one, or restart it with all";
	if (rec->options->one_user)
		return "it records one user's tasks; restart it with that trigger";
	return NULL;
}

static void add(struct snapshot_added_triggers *added, struct snapshot_client *client)
{
	struct snapshot_added *trigger = find_added(added, client);
	struct snapshot_server *server = &added->rec->server;
	struct epoll_event event = { .events = EPOLLIN };
	struct snapshot_reply reply = { };
	int err;

	if (trigger && !trigger->pid) {
		forget(added, trigger, 0);
		trigger = NULL;
	}
	if (trigger && !trigger->status.size)
		return list_move_tail(&client->node, &trigger->clients);
	if (trigger || find_first(added, client)) {
		strcpy(reply.text, "It has that trigger already.\n");
		return snapshot_server__answer(server, client, &reply, -1);
	}
	if (refusal(added))
		return snapshot_server__refuse(server, client, -EINVAL, "%s", refusal(added));

	added->report = added->report ?: malloc(sizeof(*added->report));
	trigger = added->report ? zalloc(sizeof(*trigger)) : NULL;
	if (!trigger)
		return snapshot_server__refuse(server, client, -ENOMEM, "it has no memory");

	trigger->spec = client->trigger.spec;
	trigger->sock = -1;
	INIT_LIST_HEAD(&trigger->clients);
	list_add_tail(&trigger->node, &added->list);
	list_move_tail(&client->node, &trigger->clients);
	err = snapshot_added__start(trigger, added->rec, client->trigger.dir);
	if (err)
		forget(added, trigger, err);
	else
		epoll_ctl(added->poll_fd, EPOLL_CTL_ADD, trigger->sock, &event);
}

/* The client waits for the last watcher to end, which takes its probes with it. */
static void remove_all(struct snapshot_added_triggers *added, struct snapshot_client *client)
{
	struct snapshot_recorder *rec = added->rec;
	struct snapshot_added *trigger, *last = NULL;
	struct snapshot_trigger *first;
	struct snapshot_reply reply = { };
	bool any = false;

	while ((first = find_first(added, client))) {
		snapshot_deploys__remove(&rec->hotplug, first);
		any = true;
	}
	while ((trigger = find_added(added, client))) {
		answer(added, trigger, -ECANCELED);
		stop(trigger);
		last = trigger;
	}
	if (any || last)
		log_change("is removed", &client->trigger.spec);

	if (last)
		list_move_tail(&client->node, &last->clients);
	else if (any)
		snapshot_server__answer(&rec->server, client, &reply, -1);
	else
		snapshot_server__refuse(&rec->server, client, -ENOENT,
					"it has no such trigger; 'perf snapshot list' shows those that it has");
}

void snapshot_added_triggers__ask(struct snapshot_added_triggers *added,
				  struct snapshot_client *client)
{
	if (client->request.type == SNAPSHOT_REQUEST_ADD)
		add(added, client);
	else
		remove_all(added, client);
	snapshot_added_triggers__step(added);
}

static void take_status(struct snapshot_added_triggers *added, struct snapshot_added *trigger)
{
	if (!trigger->status.size && !trigger->removed) {
		log_change("is added", &trigger->spec);
		answer(added, trigger, 0);
	}
	trigger->status = added->report->status;
}

static void hear(struct snapshot_added_triggers *added, struct snapshot_added *trigger)
{
	while (trigger->sock >= 0) {
		int fd;
		const ssize_t size = snapshot_message__receive(trigger->sock, added->report,
							       sizeof(*added->report), &fd);

		if (size == -EAGAIN)
			return;

		if (size < (ssize_t)offsetof(struct snapshot_report, sample)) {
			epoll_ctl(added->poll_fd, EPOLL_CTL_DEL, trigger->sock, NULL);
			close(trigger->sock);
			trigger->sock = -1;
			snapshot_added__submit(trigger, added->rec);
		} else if (added->report->type == SNAPSHOT_REPORT_STATUS) {
			take_status(added, trigger);
		} else {
			snapshot_added__capture(trigger, added->rec, added->report, size, fd);
		}
	}
}

void snapshot_added_triggers__step(struct snapshot_added_triggers *added)
{
	struct snapshot_added *trigger, *next;

	list_for_each_entry_safe(trigger, next, &added->list, node) {
		hear(added, trigger);
		if (trigger->sock >= 0 || (trigger->pid && !waitpid(trigger->pid, NULL, WNOHANG)))
			continue;

		if (trigger->removed || !trigger->status.size) {
			forget(added, trigger, trigger->removed ? 0 : -EINVAL);
		} else if (trigger->pid) {
			trigger->pid = 0;
			strcpy(trigger->status.problem, "its watcher has died; add it again");
			log_change("is off, since its watcher has died; add it again",
				   &trigger->spec);
		}
	}
}

static int add_status(struct strbuf *table, struct snapshot_trigger_status status,
		      const struct snapshot_trigger_spec *spec)
{
	status.size = sizeof(status);
	status.spec = *spec;
	return strbuf_add(table, &status, sizeof(status));
}

int snapshot_added_triggers__list_all(struct snapshot_added_triggers *added, struct strbuf *table)
{
	struct snapshot_recorder *rec = added->rec;
	struct snapshot_trigger_status *own = calloc(rec->triggers.nr_holdoffs + 1, sizeof(*own));
	const struct snapshot_trigger *first;
	struct snapshot_added *trigger;
	int err = 0;

	if (!own)
		return -ENOMEM;

	snapshot_trigger_thread__status(&rec->triggers, own);
	list_for_each_entry(first, &rec->options->triggers, node) {
		const struct snapshot_trigger_spec spec = spec_of(added, first);
		struct snapshot_trigger_status *status = &own[first->index];

		status->threshold_ns = first->threshold;
		strlcpy(status->problem, snapshot_deploys__problem(&rec->deploys, first) ?: "",
			sizeof(status->problem));
		if (!snapshot_trigger__removed(first))
			err = err ?: add_status(table, *status, &spec);
	}
	list_for_each_entry(trigger, &added->list, node) {
		trigger->status.fired = trigger->fired;
		if (!trigger->removed && trigger->status.size)
			err = err ?: add_status(table, trigger->status, &trigger->spec);
	}
	free(own);
	return err;
}

void snapshot_added_triggers__end(struct snapshot_added_triggers *added)
{
	struct snapshot_added *trigger;

	list_for_each_entry(trigger, &added->list, node) {
		if (!trigger->removed)
			answer(added, trigger, -ESRCH);
		stop(trigger);
	}
}
