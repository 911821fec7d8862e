// SPDX-License-Identifier: GPL-2.0
/* Stacks by the names of their functions, and the context that each of the kernel's is of. */
#include <errno.h>
#include <linux/zalloc.h>

#include "snapshot/base/function-list.h"
#include "snapshot/arch/arch.h"
#include "snapshot/file/names.h"
#include "snapshot/model/model.h"

static const char *const hardirq_entries[] = {
	"handle_irq_event*", "hrtimer_interrupt", "handle_percpu_devid_irq",
	"flush_smp_call_function_queue", "irq_work_run*", NULL
};

/* The second is the name before Linux 6.9. Without the underscores it is another function. */
static const char *const softirq_entries[] = { "handle_softirqs", "__do_softirq", NULL };

/* What a thread does on its way out of the kernel, or as it dies, is no part of its last call. */
static const char *const exit_work[] = {
	"irqentry_exit*", "exit_to_user_mode_loop", "task_work_run", "do_exit",
	"do_notify_resume", NULL
};

/* A thread that has raised a soft interrupt runs it from here. */
static const char *const softirq_raisers[] = { "local_bh_enable_ip", NULL };

struct answer {
	const char *const *functions;
	bool is_in;
};

static bool begins_hardirq(const struct model *model, const char *function)
{
	return snapshot_function_list__has(hardirq_entries, function) ||
	       snapshot_function_list__has(model->arch->interrupt_entries, function);
}

bool model__begins_context(const struct model *model, const char *function)
{
	return begins_hardirq(model, function) ||
	       snapshot_function_list__has(softirq_entries, function) ||
	       snapshot_function_list__has(exit_work, function);
}

static struct model_stack *add_stack(struct model *model, u64 hash, unsigned int nr)
{
	struct model_stack *stack = zalloc(sizeof(*stack) + nr * sizeof(*stack->functions));
	const int err = stack ? hashmap__add(&model->stacks, (long)hash, stack) : -ENOMEM;

	if (err) {
		model->err = err;
		free(stack);
		return NULL;
	}

	stack->hash = hash;
	stack->named = nr;
	return stack;
}

struct model_stack *model__add_user_stack(struct model *model, u64 hash,
					  const char *const *functions, unsigned int nr)
{
	struct model_stack *stack = add_stack(model, hash, nr);

	for (; stack && stack->nr < nr; stack->nr++)
		stack->functions[stack->nr] = functions[stack->nr];
	return stack;
}

struct model_stack *model__add_kernel_stack(struct model *model, u64 hash,
					    const char *const *functions, unsigned int nr)
{
	struct model_stack *stack = add_stack(model, hash, nr);

	if (!stack)
		return NULL;

	for (unsigned int i = 0; i < nr; i++) {
		if (begins_hardirq(model, functions[i])) {
			stack->in_hardirq = !stack->in_softirq;
			break;
		}
		if (snapshot_function_list__has(exit_work, functions[i]))
			break;

		/* Under a soft interrupt, all that matters is whether the thread has raised it. */
		if (stack->in_softirq)
			stack->raised_here |= snapshot_function_list__has(softirq_raisers,
									  functions[i]);
		else
			stack->functions[stack->nr++] = functions[i];
		stack->in_softirq |= snapshot_function_list__has(softirq_entries, functions[i]);
	}
	return stack;
}

/* A walk asks the same of one stack thousands of times, so the answers are kept. */
static bool has_any(struct model_stack *stack, const char *const *functions)
{
	struct answer new = { functions, false }, *answer;

	if (!stack || !functions)
		return false;

	snapshot_array__for_each(&stack->answers, answer) {
		if (answer->functions == functions)
			return answer->is_in;
	}

	for (unsigned int i = 0; i < stack->nr && !new.is_in; i++)
		new.is_in = snapshot_function_list__has(functions, stack->functions[i]);
	strbuf_add(&stack->answers, &new, sizeof(new));
	return new.is_in;
}

bool model_sample__is_in(const struct model_sample *sample, const char *const *functions)
{
	return has_any(sample->kernel, functions);
}

bool model_sample__calls(const struct model_sample *sample, const char *const *functions)
{
	return has_any(sample->user, functions);
}

const char *model_sample__caller_of(const struct model_sample *sample,
				    const char *const *functions)
{
	const struct model_stack *stack = sample->kernel;
	const char *caller = "";

	for (unsigned int i = 0; stack && i + 1 < stack->nr; i++) {
		if (snapshot_function_list__has(functions, stack->functions[i]))
			caller = stack->functions[i + 1];
	}
	return caller;
}

static const char *find_in_names(const struct snapshot_info *info,
				 const struct snapshot_named_file *kernel, u64 address)
{
	const struct strbuf *all = &info->tables[SNAPSHOT_TABLE_NAMES];
	const struct strbuf *text = &info->tables[SNAPSHOT_TABLE_NAME_TEXT];
	const struct snapshot_name *name;
	const size_t nr = snapshot_array__nr(all, *name);
	struct strbuf own;

	if (kernel->first > nr || kernel->nr > nr - kernel->first)
		return NULL;

	own.buf = all->buf + kernel->first * sizeof(*name);
	own.len = kernel->nr * sizeof(*name);
	name = snapshot_array__after(&own, sizeof(*name), address);
	if ((const char *)name-- == own.buf || address - name->start >= name->size ||
	    name->text >= text->len || !memchr(text->buf + name->text, 0, text->len - name->text))
		return NULL;
	return text->buf + name->text;
}

static const struct snapshot_named_file *kernel_names(const struct model *model)
{
	const struct snapshot_named_file *file;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_NAMED_FILES, file) {
		if (file->key == SNAPSHOT_NAMES_KERNEL)
			return file;
	}
	return NULL;
}

bool model__names_kernel(const struct model *model)
{
	return kernel_names(model) || model->info->tables[SNAPSHOT_TABLE_KERNEL_FUNCS].len;
}

const char *model__kernel_function(const struct model *model, u64 address)
{
	const struct snapshot_named_file *names = kernel_names(model);
	const struct snapshot_kernel_func *function;

	if (names)
		return find_in_names(model->info, names, address);

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_KERNEL_FUNCS, function) {
		if (address - function->start < function->size &&
		    memchr(function->name, '\0', sizeof(function->name)))
			return function->name;
	}
	return NULL;
}
