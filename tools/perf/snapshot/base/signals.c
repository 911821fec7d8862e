// SPDX-License-Identifier: GPL-2.0
/* The recorder's signal mask. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "snapshot/base/signals.h"

static sigset_t original;

void snapshot_signals__hold(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	pthread_sigmask(SIG_BLOCK, &set, &original);
}

void snapshot_signals__release(void)
{
	pthread_sigmask(SIG_SETMASK, &original, NULL);
}

int snapshot_signals__open(void)
{
	struct sigaction hangup;
	sigset_t set;
	int fd;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGUSR1);	/* from a workload that failed to exec */

	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);

	/* A failed write is an error, and no reason to die. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);

	/* With an inherited SIG_IGN, the kernel would reap children and discard their status. */
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	/* The mask survives fork() and exec(), and children must not run with ours. */
	pthread_atfork(NULL, NULL, snapshot_signals__release);

	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

void snapshot_signals__die(int signo)
{
	const struct rlimit none = { };
	sigset_t set;

	setrlimit(RLIMIT_CORE, &none);
	signal(signo, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, signo);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(signo);
	_exit(128 + signo);
}
