// SPDX-License-Identifier: GPL-2.0
/* The tree of blame as a data structure. */
#include <errno.h>
#include <linux/zalloc.h>

#include "snapshot/why/why.h"

static bool is_same(struct why_finding a, struct why_finding b)
{
	return a.cause == b.cause && a.missing == b.missing && a.other == b.other && a.via == b.via;
}

/* The one that is found moves to the front, as there may be thousands of wakers. */
struct why_blame *why_blame__findnew(struct why_blame *parent, struct model *model,
				     struct model_thread *thread, struct why_finding finding)
{
	struct why_blame **link = &parent->child, *blame;

	for (; (blame = *link); link = &blame->sibling) {
		if (blame->thread == thread && is_same(blame->finding, finding))
			break;
	}
	if (blame)
		*link = blame->sibling;
	else
		blame = zalloc(sizeof(*blame));
	if (!blame) {
		model->err = -ENOMEM;
		return NULL;
	}

	blame->parent = parent;
	blame->sibling = parent->child;
	blame->thread = thread;
	blame->finding = finding;
	parent->child = blame;
	return blame;
}

struct why_blame *why_blame__next(const struct why_blame *blame)
{
	if (blame->child)
		return blame->child;

	while (blame && !blame->sibling)
		blame = blame->parent;
	return blame ? blame->sibling : NULL;
}

void why_blame__ticks(const struct why_blame *blame, struct model *model, const struct strbuf *all,
		      struct strbuf *ticks)
{
	const struct model_interval *piece;
	const struct model_tick *tick;

	snapshot_array__for_each(&blame->pieces, piece) {
		snapshot_array__for_each_after(all, tick, piece->from) {
			if (tick->time > piece->to)
				break;
			model__add(model, ticks, tick, sizeof(*tick));
		}
	}
}

void why_blame__exit(struct why_blame *root)
{
	while (root->child) {
		struct why_blame *child = root->child;

		root->child = child->sibling;
		why_blame__exit(child);
		strbuf_release(&child->pieces);
		free(child);
	}
}

unsigned int why_blame__path(const struct why_blame *leaf, const struct why_blame **path)
{
	const unsigned int nr = leaf->parent->thread ? why_blame__path(leaf->parent, path) : 0;

	path[nr] = leaf;
	return nr + 1;
}
