// SPDX-License-Identifier: GPL-2.0

// chains HOW MS LINKS [QUEUE]: a request waits for a lock. Its holder waits for another, LINKS
// times over, and the last holder computes, sleeps or deadlocks for that long. QUEUE more
// threads wait for the first lock before the request does. If HOW is "flush", the request
// waits instead for a thread that times out that often. With a file called "hold", this serves
// quick requests until that is gone, and stays on at the end.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
#include <sys/stat.h>

#define __distinct __attribute__((__noipa__))

using std::chrono::milliseconds;
using std::chrono::steady_clock;

static std::mutex locks[32];
static std::atomic<int> taken;
static std::atomic<bool> asked;
static std::string how;
static milliseconds stall;

static void __distinct rebuild_index(void)
{
	auto end = steady_clock::now() + stall;

	while (steady_clock::now() < end)
		for (int i = 0; i < 1000000; i++)
			asm("");
}

static void __distinct lookup(int lock)
{
	std::lock_guard<std::mutex> guard(locks[lock]);

	asm("");
}

static void hold(int lock, bool last)
{
	std::lock_guard<std::mutex> guard(locks[lock]);

	pthread_setname_np(pthread_self(), last ? "culprit" : "middle");
	taken++;
	while (last && !asked)
		usleep(1000);
	if (!last)
		lookup(lock + 1);
	else if (how == "compute")
		rebuild_index();
	else if (how == "sleep")
		std::this_thread::sleep_for(stall);
	else
		lookup(0);
}

// It is asleep for most of the stall, and has the lock only for a moment.
static void queue_up(void)
{
	pthread_setname_np(pthread_self(), "bystander");
	lookup(0);
}

static void __distinct handle_request(void)
{
	mkdir("", 0);
	asked = taken > 0;
	lookup(0);
	rmdir("");
}

// The flusher's next wait, at the same place, is ended by the thread that it has held up.
static void wait_for_flush(void)
{
	static std::condition_variable hurry, flushed;
	std::unique_lock<std::mutex> guard(locks[0]);
	std::thread flusher([] {
		std::unique_lock<std::mutex> guard(locks[0]);

		pthread_setname_np(pthread_self(), "culprit");
		while (hurry.wait_for(guard, stall) == std::cv_status::timeout)
			flushed.notify_one();
	});

	mkdir("", 0);
	flushed.wait(guard);
	rmdir("");
	guard.unlock();
	usleep(20000);
	hurry.notify_one();
	flusher.join();
}

int main(int argc, char **argv)
{
	const bool stays = !access("hold", F_OK);
	const int links = std::stoi(argv[3]);

	how = argv[1];
	stall = milliseconds(std::stoi(argv[2]));
	for (int i = 0; i < 100 || !access("hold", F_OK); i++) {
		handle_request();
		usleep(1000);
	}

	if (how == "flush") {
		wait_for_flush();
		return 0;
	}

	for (int lock = links - 1; lock >= 0; lock--) {
		std::thread(hold, lock, lock == links - 1).detach();
		while (taken < links - lock)
			usleep(1000);
	}
	for (int i = 0; argc > 4 && i < std::stoi(argv[4]); i++) {
		std::thread(queue_up).detach();
		usleep(1000);
	}
	handle_request();
	if (stays)
		close(creat("served", 0666));
	while (stays)
		pause();
	_exit(0);
}
