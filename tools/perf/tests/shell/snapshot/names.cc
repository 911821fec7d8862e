// SPDX-License-Identifier: GPL-2.0
// Functions whose names are hard to give. The argument is the number of the one to call.
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#define DISTINCT __attribute__((__noipa__))

static volatile int sink;

namespace db {

struct Table {
	DISTINCT void flush() const { sink = 1; }
	DISTINCT bool operator>(const Table &) { return sink = 2; }
	DISTINCT void operator()(int) { sink = 3; }
};

DISTINCT void put(int) { sink = 4; }
DISTINCT void put(const char *) { sink = 5; }
DISTINCT void load(std::vector<int> &) { sink = 6; }
template <class T> DISTINCT int sum(T) { return sink = 7 + sizeof(T); }
DISTINCT std::string label() { return std::string(sink = 8, 'x'); }

// The throw goes to a cold part.
DISTINCT int commit(int n)
{
	std::vector<int> log(n + 1);

	if (n > 99)
		throw std::range_error("n");
	return sink = log[0];
}

// What is inside it has names that begin with its own.
DISTINCT void scan(int n)
{
	struct Cursor {
		DISTINCT static void next() { sink = 9; }
	};

	if (n)
		Cursor::next();
}

}

namespace {
DISTINCT void hidden(int) { sink = 10; }
}

int main(int, char **argv)
{
	std::vector<int> rows;
	db::Table table;

	switch (atoi(argv[1])) {
	case 1: table.flush(); break;
	case 2: sink = table > table; break;
	case 3: table(0); break;
	case 4: db::put(1); break;
	case 5: db::put("a"); break;
	case 6: db::load(rows); break;
	case 7: db::sum(1); break;
	case 8: db::sum(rows); break;
	case 9: db::label(); break;
	case 10: db::commit(1); break;
	case 11: db::scan(0); break;
	case 12: hidden(0); break;
	}
}
