// SPDX-License-Identifier: GPL-2.0
/*
 * service MS: a pool of threads serves requests, some of which throw. Then it
 * idles, for a false alarm to go off, and then one request takes that long.
 */
#include <atomic>
#include <chrono>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>
#include <pthread.h>

static std::atomic<long> destroyed;

struct guard {
	~guard() { destroyed++; }
};

namespace service {

[[gnu::noipa]] long parse(int request)
{
	if (request % 5 == 4)
		throw std::invalid_argument(std::to_string(request));
	return request * 3;
}

[[gnu::noipa]] long handle(int request, int ms)
{
	if (request < 0)
		pthread_exit(nullptr);

	guard held;
	std::vector<long> fields(request % 7 + 1);

	if (request % 11 == 10)
		throw std::range_error("eleven");
	std::this_thread::sleep_for(std::chrono::milliseconds(ms));
	return parse(request) + fields.size();
}

}

static long serve(int request, int ms)
{
	try {
		guard held;

		return service::handle(request, ms);
	} catch (const std::exception &error) {
		return std::string(error.what()).size();
	}
}

int main(int argc, char **argv)
{
	const int ms = std::stoi(argv[1]);
	std::vector<std::future<long>> workers;
	long sum = 0;

	/* Its call is over well before the thread is. */
	std::thread leaver([=] {
		struct lingers {
			int ms;
			~lingers() { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }
		} held{ ms };

		service::handle(-1, 0);
	});

	/* The last request of each is one that throws. */
	for (int last : { 49, 54, 65 }) {
		workers.push_back(std::async(std::launch::async, [=] {
			long total = 0;

			for (int request = 0; request <= last; request++)
				total += serve(request, 0);
			std::this_thread::sleep_for(std::chrono::milliseconds(ms));
			return total;
		}));
	}
	for (auto &worker : workers)
		sum += worker.get();
	leaver.join();

	std::cerr << "slow from here on" << std::endl;
	sum += serve(1, ms);
	std::cout << sum << ' ' << destroyed << std::endl;
	return 3;
}
