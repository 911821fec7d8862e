// SPDX-License-Identifier: GPL-2.0
/* A descriptor cannot be closed under the thread that reads it, so another takes its place. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
#include <linux/time64.h>

#include "util/time-utils.h"
#include "snapshot/base/task.h"
#include "snapshot/binaries/loan.h"

#define LOAN_NS		(900 * NSEC_PER_MSEC)

static struct {
	pthread_mutex_t lock;	/* for all of this, and for each loan that is watched */
	pthread_cond_t revoked;
	struct list_head loans;
	u64 nr_loans;
	pid_t checking[SNAPSHOT_HELD_CHECKERS];
} all = {
	.lock = PTHREAD_MUTEX_INITIALIZER, .revoked = PTHREAD_COND_INITIALIZER,
	.loans = LIST_HEAD_INIT(all.loans),
};

static void unlock(void)
{
	pthread_mutex_unlock(&all.lock);
}

pid_t *snapshot_check__begin(pid_t task)
{
	pid_t *place = NULL;
	bool stuck = false;

	pthread_mutex_lock(&all.lock);
	for (int i = 0; i < SNAPSHOT_HELD_CHECKERS; i++) {
		stuck |= task && all.checking[i] == task;
		if (!all.checking[i])
			place = &all.checking[i];
	}
	if (place && !stuck)
		*place = task;
	unlock();
	return stuck ? NULL : place;
}

void snapshot_check__end(pid_t *place)
{
	pthread_mutex_lock(&all.lock);
	*place = 0;
	unlock();
}

static struct snapshot_loan *lock_and_find_loan(u64 after)
{
	struct snapshot_loan *loan;

	pthread_mutex_lock(&all.lock);
	list_for_each_entry(loan, &all.loans, node) {
		if (loan->number > after && !loan->revoking && rdclock() > loan->since + LOAN_NS)
			return loan;
	}
	return NULL;
}

/* The borrower may be stuck on another disk. So its descriptors stay, but lead nowhere. */
static void revoke_loan(u64 number)
{
	struct snapshot_loan *loan = lock_and_find_loan(number - 1);
	int null;

	if (!loan || loan->number != number) {
		unlock();
		return;
	}
	loan->revoking = true;
	unlock();

	null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	dup3(null, loan->binary.image.fd, O_CLOEXEC);
	dup3(null, loan->debug.fd, O_CLOEXEC);
	close(null);

	pthread_mutex_lock(&all.lock);
	loan->revoking = false;
	list_del_init(&loan->node);
	pthread_cond_broadcast(&all.revoked);
	unlock();
}

void snapshot_loans__check(void)
{
	struct snapshot_loan *loan;
	u64 number = 0;

	while ((loan = lock_and_find_loan(number))) {
		const struct snapshot_binary binary = loan->binary;
		const pid_t jit = loan->jit;
		pid_t *place;

		number = loan->number;
		unlock();
		place = snapshot_check__begin(jit ?: binary.mapped.task);
		if (!place)
			continue;

		if (jit ? snapshot_task__has_ended(jit) :
			  !snapshot_mapped__is_current(&binary.mapped, binary.image.fd))
			revoke_loan(number);
		snapshot_check__end(place);
	}
	unlock();
}

bool snapshot_loans__none(void)
{
	bool none;

	pthread_mutex_lock(&all.lock);
	none = list_empty(&all.loans);
	unlock();
	return none;
}

void snapshot_loan__watch(struct snapshot_loan *loan)
{
	pthread_mutex_lock(&all.lock);
	loan->number = ++all.nr_loans;
	loan->since = rdclock();
	list_add_tail(&loan->node, &all.loans);
	unlock();
}

void snapshot_loan__put(struct snapshot_loan *loan)
{
	pthread_mutex_lock(&all.lock);
	while (loan->revoking)
		pthread_cond_wait(&all.revoked, &all.lock);
	list_del_init(&loan->node);
	unlock();

	snapshot_image__close(&loan->binary.image);
	snapshot_image__close(&loan->debug);
}
