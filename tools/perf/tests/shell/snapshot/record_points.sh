#!/bin/bash
# Flight recorder: USDT probes, keys, and the names of functions
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

order=./points:%shop:order__start
ordered="$order/string=arg1/.../points:%shop:order-done>${threshold}ms"
keyed="./points:accepted/key=arg1/.../points:answered/key=arg2/>${threshold}ms"

usdt()
{
	build_points "$@"
	watch_once "$ordered" -- ./points order 0 order 1 nap "$stall" order "$stall"
	incident "points .tid [0-9]+. had been between shop:order__start and shop:order-done for"
	has "$out" "^Begin: +arg1=\"slow item\" arg2=-$stall arg3=7\$"
	lacks "$log" 'seen only'
	stack_has wait_for_disk order main
	script trace:event,trace "$file"
	has "$out" 'arg1="slow item"'
}

usdt_shared_page()
{
	build_points -fuse-ld=lld
	spawn ./points touch up await go order "$stall" await never
	await test -e up
	watch "$ordered" -p "$pid"
	has "$log" 'seen only in processes that already run'
	touch go
	await_incident "points .* had been between"
}

usdt_alone()
{
	build_points
	watch_once "$order" --filter 'arg2 == -2' -- ./points order 0 order 2 order 1
	incident "points .tid [0-9]+. hit shop:order__start"
	refused "no USDT probe 'shop:order_strat'" -S --snapshot-on ./points:%shop:order_strat true
	has "$case_dir/refusal" '^  shop:order__start$'
	refused 'has no USDT probes' -S --snapshot-on "$subject:%shop:order__start" true
	refused 'arg4 of shop:order__start cannot be recorded' \
		-S --snapshot-on "$order/string=arg4/" true
}

usdt_longjmp()
{
	build_points
	watch_once "$ordered" -- ./points order -1 nap "$stall" order 0 order -1 order "$stall"
	incident "points .* had been between"
	has "$out" 'arg1="slow item"'
}

# Each request begins in a thread that then ends, and is answered by another.
keys()
{
	build_points
	watch "$keyed" --snapshot-after $((2 * stall))ms -- \
		./points accept 1 accept 2 answer 1 answer 2 answer 3 nap "$stall" \
		touch idle await go \
		accept 4 accept 5 answer 5 accept 6 answer 6 nap "$stall" answer 4 await never
	await test -e idle
	quiet
	touch go
	await_incident "points .* between accepted and answered .*, with arg1=4; that ended"
	refused "answered has no field 'id'; its fields are: .*arg1" -S \
		--snapshot-on "./points:accepted/key=arg1/.../points:answered/key=id/>1s" true
}

keys_of_other_processes()
{
	build_points
	watch "$keyed" -a
	./points accept 1
	spawn ./points accept 2 touch up await never
	await test -e up
	./points answer 2
	await_incident "points .*, with arg1=2"
	has "$out" "in pid $pid,"
}

keys_overflow()
{
	build_points
	watch "${keyed%>*}>1h" -- ./points flood 66000 touch full await never
	await test -e full
	is "$(status '.refused_keys')" = $((66000 - 65536)) "keys that were not timed"
	snap
	has "$log" '65536 keys are open'
	perf snapshot info >"$out"
	has "$out" 'too many keys open'
	stop
}

# The END is in another process than the BEGIN.
keys_in_the_kernel()
{
	local pair=sched:sched_process_fork/key=child_pid/..sched:sched_process_exit/key=pid/

	need_tracepoints
	watch "$pair>${threshold}ms" -- \
		"$subject" fork=3 { nap=1 } nap="$stall" touch=idle await=go \
		fork { nap="$stall" } pause
	await test -e idle
	quiet
	touch go
	await_incident "alpha .* had been between .*, with child_pid=[0-9]+"
}

cxx_names()
{
	local n name names triggers=() expected=()

	need_uprobes
	need c++
	c++ -O2 -o names "$sources/names.cc"
	nm -C names | matches 'db::commit.*cold' || fail "the compiler has made no cold part"
	names=(1 _ZNK2db5Table5flushEv 1 'db::Table::flush() const' 1 db::Table::flush
	       2 'db::Table::operator>' 3 'db::Table::operator()' 4 'db::put(int)'
	       5 'db::put(char const *)' 6 'db::load(std::vector<int, std::allocator<int>>&)'
	       7 'int db::sum<int>(int)' 7 'db::sum<int>'
	       8 'db::sum<std::vector<int, std::allocator<int> > >'
	       9 'db::label[abi:cxx11]()' 9 db::label 10 db::commit 11 db::scan
	       12 '(anonymous namespace)::hidden'
	       4 "$(nm names | awk '$3 == "_ZN2db3putEi" { print "0x" $1 }')")
	for ((n = 0; n < ${#names[@]}; n += 2)); do
		triggers+=("--snapshot-on=./names:${names[n + 1]}")
		expected+=("${names[n]}")
	done

	# Case N is run N times, so a trigger's hits tell which function it is on.
	record -a -N -e cpu-clock -F 9 -m 64K --no-snapshot-after --snapshot-interval 1h \
		"${triggers[@]}"
	for n in {1..12}; do
		for _ in $(seq "$n"); do
			./names "$n"
		done
	done
	is "$(perf snapshot list --json | jq -r '[.[0].triggers[].hits] | join(" ")')" = \
		"${expected[*]}" "the hits of each"
	stop

	refused "2 functions called 'db::put'" -S --snapshot-on ./names:db::put true
	has "$case_dir/refusal" '^  0x[0-9a-f]+  db::put.char const..  _ZN2db3putEPKc$'
	for name in flush db::Table::flsuh; do
		refused "no function '$name'" -S --snapshot-on "./names:$name" true
		has "$case_dir/refusal" '^  db::Table::flush$'
	done
}

versions()
{
	need_uprobes
	cat >lib.c <<-EOF
		__attribute__((symver("get@V1"))) int get_old(void) { return 1; }
		__attribute__((symver("get@@V2"))) int get_new(void) { return 2; }
		static void *choose(void) { return get_new; }
		int pick(void) __attribute__((ifunc("choose")));
	EOF
	echo 'V1 { }; V2 { global: pick; } V1;' >versions
	cc -O1 -shared -fPIC -s -Wl,--version-script=versions -o libget.so lib.c
	echo 'int get(void); int main(void) { return get() - 2; }' |
		cc -o user -xc - -xnone ./libget.so

	record -a -N -e cpu-clock --snapshot-on=./libget.so:get{,@@V2,@V2,@V1}
	./user
	is "$(perf snapshot list --json | jq -c '[.[0].triggers[].hits]')" = '[1,1,1,0]' "hits"
	stop
	refused "no function 'get@V3'" -S --snapshot-on ./libget.so:get@V3 true
	refused 'only chooses one of several' -S --snapshot-on ./libget.so:pick true
}

inlined()
{
	need_uprobes
	cat >program.c <<-EOF
		int usleep(int);
		int partly(int us) { return usleep(us) + 1; }
		static int wholly(int us) { return usleep(us) + 2; }
		__attribute__((noipa)) int never(int us) { return usleep(us) + 3; }
		static __attribute__((noinline)) int copied(int us, int unused)
		{ return usleep(us) + 4; }
		int main(int n) { return partly(1) + wholly(1) + never(1) + copied(1, n) - 10; }
	EOF
	cc -o program -O2 -g program.c
	watch_once './program:partly>1s' ./program
	has "$log" "some calls of 'partly' were inlined, and cannot be seen: in main"
	watch_once './program:never>1s' ./program
	lacks "$log" inlined
	refused 'every call of it was inlined: in main' -S --snapshot-on ./program:wholly true
	watch_once ./program:copied ./program
	has "$log" "has 'copied' only as copied\.(constprop|isra)"
	incident 'program .* hit copied'
}

check usdt "USDT probes are timed, with semaphores, every site and their arguments"
check_also "usdt -fuse-ld=lld -no-pie -Wl,-z,separate-loadable-segments" \
	"also as lld lays a program out"
check_also usdt_shared_page "a semaphore that the kernel can miss is pointed out"
check usdt_alone "one is a trigger by itself, and a wrong one is refused"
check_also usdt_longjmp "one that longjmp() has left does not fire later"
check_also keys "requests that overlap and change threads are paired by key"
check_also keys_of_other_processes "a key belongs to its process, and ends with it"
check_also keys_overflow "open keys are bounded, and an overflow is stated"
check_also keys_in_the_kernel "the kernel's events are paired by their fields"
check_also cxx_names "each spelling of a C++ name finds its function, and no other"
check versions "a versioned symbol is found by its version, or by default"
check_also inlined "calls that were inlined, or go to a copy, are pointed out"
finish
