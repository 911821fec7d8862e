#!/bin/bash
# Flight recorder: no file has a program's data, and no reader trusts a user's file
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# Every reader ends, and nothing that any of them makes has the word HUSH.
all_readers_keep_quiet()
{
	ask info
	ask why
	cp "$out" why.txt
	ask timeline -o timeline.json
	ask pack -o pack.tar.gz
	tar -xzOf pack.tar.gz >pack
	mkdir -p "$HOME/.debug"
	! grep -ra -l HUSH why.txt timeline.json pack perf.data "$HOME/.debug" || fail "a leak"
}

# plant KIND PATH: a file that is not what its name says.
plant()
{
	rm -f "$2"
	case $1 in
	link)	ln -s "$secret" "$2" ;;
	hardlink) ln "$secret" "$2" ;;
	fifo)	mkfifo "$2" ;;
	device)	ln -s /dev/zero "$2" ;;
	esac
	[ "$1" = hardlink ] || chown -h 65534 "$2"
}

# It would pass for a map.
make_secret()
{
	secret=$case_dir/secret
	echo '7780000 10 HUSH' >"$secret"
	chmod 600 "$secret"
}

# false_map KIND [after]: it is there for the recorder, or only for the readers.
false_map()
{
	local map

	need_root
	build_frames -O2
	make_secret
	chown 65534 .
	touch hold
	spawn "${nobody[@]}" ./frames hold jit hold
	map=/tmp/perf-$pid.map
	at_end "rm -f $map"
	await test -e up
	[ $# = 2 ] || plant "$1" "$map"
	record -p "$pid" -e page-faults:u -c 1 --call-graph auto
	rm hold
	ends_with 0
	plant "$1" "$map"
	all_readers_keep_quiet
	has timeline.json through_generated
}

# Nothing was saved, so the readers look where the program was.
false_program()
{
	need_root
	need cc
	make_secret
	cc -O1 -DNAME=HUSH -Wl,--build-id=none -o "$secret" "$sources/subject.c" -pthread -ldl
	chmod 700 "$secret"
	cc -O1 -DNAME=beta -Wl,--build-id="$2" -o beta "$sources/subject.c" -pthread -ldl
	once -N -g -e cpu-clock:u -- ./beta spin=50
	plant "$1" beta
	all_readers_keep_quiet
}

program_data()
{
	need cc
	echo 'char key[] = "HUSH"; const char other[] = "HUSH";' >more.c
	cc -O1 -DNAME=beta -Wl,--build-id="$1" -o beta "$sources/subject.c" more.c -pthread -ldl
	echo HUSH >>beta
	once -g -e cpu-clock:u -- ./beta spin=50
	all_readers_keep_quiet
	has pack spin_beta
}

# Only the segments say what is code, and one of them has the constants too.
no_sections()
{
	need cc
	echo 'const char key[] = "HUSH";' >more.c
	cc -O1 -DNAME=beta -Wl,--build-id,-z,noseparate-code -o beta "$sources/subject.c" more.c \
		-pthread -ldl
	head -c 4 /dev/zero | dd of=beta bs=1 seek=60 conv=notrunc status=none
	once -g -e cpu-clock:u -- ./beta spin=50
	all_readers_keep_quiet
	is "$(find "$HOME/.debug" -path '*/beta/*' -name elf | wc -l)" = 1 "copies"
}

preempted_register()
{
	need_tracepoints
	need_unwinder
	cc -O1 -o cipher -x c - <<-'C'
	int main(int argc, char **argv)
	{
		asm volatile("mov $600000000, %%ecx; 1: dec %%ecx; jnz 1b"
			     : : "D"(*(long *)argv[1]) : "rcx");
	}
	C
	use_wait_filter "$1"
	record -a -g --snapshot-stalls
	spawn taskset -c 0 ./cipher HUSHHUSH
	taskset -c 0 ./cipher HUSHHUSH
	wait "$pid"
	stop
	script comm,event perf.data -G
	has "$out" 'cipher .*(wait|switch)'
	! grep -a -c HUSH perf.data || fail "the register is in the file"
}

# A program's name, its path and its functions' names have a terminal's escapes in them.
odd_text()
{
	need_tracepoints
	need_unwinder
	cp "$subject" "$odd_name"
	objcopy --redefine-sym "step_nap=$odd_name" "$odd_name"
	record -a -N --snapshot-stalls --snapshot-on "$begin..$end>${threshold}ms"
	"./$odd_name" begin "nap=$stall" end
	await logged 'record: why '
	stop
	has "$log" 'record: why .*x1b'
	file=$(sed -n 's/^\[ perf record: why \([^:]*\):.*/\1/p' "$log")
	rm "$odd_name"
	{
		cat "$log"
		perf snapshot why "$file"
		perf snapshot info "$file"
		perf snapshot pack "$file"
	} >"$out" 2>&1
	lacks "$out" $'\e'
	is_utf8
}

odd_suggestion()
{
	need_uprobes
	objcopy --redefine-sym $'probed_call=probed_cal\e' "$subject" server
	refused 'probed_cal.x1b' -S --snapshot-on ./server:probed_call true
	lacks "$case_dir/refusal" $'\e'
}

for kind in link hardlink fifo device; do
	check "false_map $kind" "a JIT's map that is a $kind is not read"
	check_also "false_map $kind after" "nor if it becomes a $kind later"
done
check_also "false_program link none" "a program is not read through a link that has its place"
for kind in fifo device; do
	check "false_program $kind sha1" "a program is not read once a $kind has its place"
	check_also "false_program $kind none" "nor is a $kind in that of one without a build id"
done
check "program_data sha1" "neither the cache nor a pack has a program's data"
check_also "program_data none" "nor of one without a build id"
check_also no_sections "nor of one without section headers"
check_also "preempted_register bpf" "a preempted thread's registers are not in the file"
check_also odd_text "a program's text has no effect on a terminal"
check_also odd_suggestion "nor has a name that is suggested for a trigger"
finish
