#!/bin/bash
# Flight recorder: it pins nothing of another's, and stays within its memory and its disk
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

holds_none()
{
	[ "$(held "$1")" = 0 ]
}

# gone_from_volume STEP...: those use the volume, and then let go of it.
gone_from_volume()
{
	mount_tmpfs volume 16M
	cp "$subjects/beta" "$subjects/libgamma.so" volume
	record "${faults[@]}" -- "$subject" "${@:3}" pause
	await test -e up
	await holds_some "$PWD/volume/*"
	touch go
	await umount volume 2>/dev/null
	stop
	resolved perf.data
	tally_is "1 $1 $2"
}

exited()
{
	gone_from_volume beta fault_beta fork { exec=volume/beta fault touch=up await=go }
}

executed()
{
	gone_from_volume beta fault_beta exec=volume/beta fault touch=up await=go "exec=$subject"
}

unloaded()
{
	gone_from_volume alpha fault_gamma load=volume/libgamma.so dlopen=volume/libgamma.so \
		touch=up await=go unload
}

# Its pages are charged to the program for as long as anyone has it open.
unloaded_memfd()
{
	cp "$subjects/libgamma.so" copied
	record "${faults[@]}" -- "$subject" plugin=plugin touch=up await=go unload pause
	await test -e up
	await holds_some '*memfd:plugin*'
	touch go
	await holds_none '*memfd:plugin*'
	stop
	resolved perf.data
	tally_is "1 alpha fault_gamma"
}

has_room()
{
	[ "$(df --output=avail -m volume | tail -n 1)" -ge "$1" ]
}

# deleted [COUNT]: it has so many more symbols, which may be too many to keep in memory.
deleted()
{
	need cc
	mount_tmpfs volume 100M
	awk -v n="${1:-0}" 'BEGIN { for (i = 0; i < n; i++)
		printf ".globl s%d_%0200d\ns%d_%0200d: ret\n", i, 0, i, 0 }' >more.s
	cc -O1 -DNAME=beta -Wl,--build-id,-z,noexecstack -o volume/beta \
		"$sources/subject.c" more.s -pthread -ldl
	head -c 60M /dev/zero >>volume/beta
	record "${faults[@]}" --snapshot-memory 64M -- \
		"$subject" fork { exec=volume/beta fault touch=up await=go } pause
	await test -e up
	await holds_some "$PWD/volume/*"
	rm volume/beta
	touch go
	await has_room 99
	stop
	resolved perf.data
	tally_is "1 beta fault_beta"
}

# crowded STEP...: a program comes after those, and is deleted while they go on.
crowded()
{
	cp "$subjects/beta" server
	record "${faults[@]}" -- "$subject" "$@" \
		fork { exec=./server fault touch=up await=go } touch=gone pause
	await test -e up
	await holds_some '*/server'
	rm server
	touch go
	await holds_none '*/server*'
	stop
	resolved perf.data
	tally_is "1 server fault_beta"
}

# within_budget COMMAND...: that stalls. The recorder's cgroup has little more than its budget.
within_budget()
{
	need_tracepoints
	limit_memory 300M
	as=("${enter[@]}")
	record -a -g --snapshot-stalls --snapshot-memory 256M --snapshot-on "$begin..$end>10ms"
	as=()
	"$@"
	await logged 'record: why '
	stop
	is "$(oom_kills)" = 0 "OOM kills"
}

compressed_dwarf()
{
	need_unwinder
	echo '.section .debug_macinfo, "", @progbits; .fill 400 << 20, 1, 1' >more.s
	cc -O1 -g -gz -DNAME=beta -Wl,--build-id,-z,noexecstack -o beta \
		"$sources/subject.c" more.s -pthread -ldl
	within_budget ./beta begin nap=500 end
}

# libdw makes room for every register up to the one that a rule names.
damaged_frames()
{
	need_unwinder
	cc -O1 -DNAME=beta -S -o beta.s "$sources/subject.c"
	sed -i 's/\.cfi_startproc/&; .cfi_offset 30000000, -16/' beta.s
	cc -Wl,--build-id beta.s -o beta -pthread -ldl
	within_budget ./beta begin nap=500 end
}

jit_with_map()
{
	spawn "$subject" jit=compiled touch=up repeat=0 { jitted nap=1 }
	await test -e up
	at_end "rm -f /tmp/perf-$pid.map"
	"$@" >>"/tmp/perf-$pid.map"
	"$subject" begin nap=1000 end
}

huge_map()
{
	need_unwinder
	within_budget jit_with_map awk 'BEGIN { for (i = 0; i < 6000000; i++)
		printf "%x 10 f\n", 268435456 + i * 16 }'
}

kib_in()
{
	du -sk "$1" | cut -f 1
}

# version N [KIB]: a program of its own build id, with that much code, or a megabyte.
version()
{
	local first=first${2:-}

	if [ ! -e "$first" ]; then
		echo ".text; .fill ${2:-1024} << 10, 1, 0x90" >more.s
		cc -O1 -DNAME=beta -Wl,--build-id=0x4275696c644e4e2e,-z,noexecstack -o "$first" \
			"$sources/subject.c" more.s -pthread -ldl
	fi
	sed "s/BuildNN\./Build$1./" "$first" >"beta$1"
	chmod +x "beta$1"
}

# They share a directory and a cache, in which an earlier run has left too much.
one_quota()
{
	local -a recorders
	local name n

	need_tracepoints
	need cc
	mkdir state
	for n in 1 2; do
		cat "$sources/version$n.data" <(head -c 9M /dev/zero) \
			>"state/first.202001010000000$n"
	done
	echo 'no snapshot' | tee state/first >state/log.2020010100000000
	for name in first second; do
		spawn env HOME="$PWD/state" perf record -S -o "state/$name" --snapshot-quota 12M \
			-C 0 -m 1M "${numbered[@]}" -e page-faults/period=1/u -d 2>"$name.log"
		at_end "kill -9 $pid"
		recorders+=("$pid")
		await grep -q ready: "$name.log"
	done
	for n in 11 22 33 44 55 66; do
		version "$n"
		"./beta$n" cpu=0 count=20000 fault
		perf snapshot dump "${recorders[0]}" >"$out"
		perf snapshot dump "${recorders[1]}" >>"$out"
	done
	kill -INT "${recorders[@]}"
	wait "${recorders[@]}"
	# The directory and the two files that are no snapshots take a block each.
	is "$(kib_in state)" -le $(((12 << 10) + 12)) "KiB of both, with the cache"
	has state/log.2020010100000000 'no snapshot'
	has state/first.old 'no snapshot'
	is "$(kib_in state)" -ge $((6 << 10)) "KiB that were kept"
	for name in first second; do
		HOME=$PWD/state resolved "state/$name"
		has got '^beta66 fault_beta$'
	done
}

deep_paths()
{
	local n

	need cc
	for n in {11..22}; do
		version "$n" 1
		mkdir -p "$n/a/b/c/d/e/f/g/h"
		mv "beta$n" "$n/a/b/c/d/e/f/g/h"
		once "${faults[@]}" --snapshot-cache 1400K -- "$n/a/b/c/d/e/f/g/h/beta$n" fault
		is "$(kib_in "$HOME/.debug")" -le 1400 "KiB in the cache"
	done
}

disk_reserve()
{
	local n steps=()

	need cc
	mount_tmpfs disk 6M
	for n in {10..49}; do
		version "$n" 200
		steps+=(fork { "exec=./beta$n" fault })
	done
	HOME=$PWD/disk once "${faults[@]}" -o disk/perf.data -- "$subject" "${steps[@]}"
	is "$(df --output=avail disk | tail -n 1)" -ge 600 "KiB that are free"
	HOME=$PWD/disk reader=perf resolved disk/perf.data
	is "$(grep -c fault_beta got)" = 40 "named samples"
}

# The code of the first ones would fill the cache. Each is gone when the file is read.
names_before_code()
{
	local n steps=()

	need cc
	for n in 11 22 33 44 55 66 77 88; do
		version "$n" $((n == 44 ? 1880 : 2000))
		steps+=(fork { "exec=./beta$n" fault })
	done
	once "${faults[@]}" --snapshot-cache 8M -- "$subject" "${steps[@]}"
	lacks "$log" 'Cannot save'
	rm beta??
	resolved perf.data
	is "$(grep -c fault_beta got)" = 8 "named samples"
}

crash_loop()
{
	need_tracepoints
	make_cgroup perf_event
	record -e cpu-clock -a -G "${cgroup#"$cgroup_root"/}"
	for _ in {1..128}; do
		rmdir "$cgroup"
		mkdir "$cgroup"
		await holds_cgroup
	done
	await logged 'new cgroup*(restart 128)'
	"${enter[@]}" "$subject" spin=100
	stop
	script comm,event
	has "$out" 'alpha .*cpu-clock'
	is "$(wc -l <"$log")" -le 30 "lines in the log"
}

holds_cgroup()
{
	local fd

	for fd in "/proc/$recorder/fd/"*; do
		[ ! "$fd" -ef "$cgroup" ] || return 0
	done
	return 1
}

check exited "a volume can be unmounted once its program has ended, which still resolves"
check executed "or has executed another"
check unloaded "or its library has been unloaded"
check unloaded_memfd "so is a plugin in a memfd let go of"
check_also deleted "a deleted program's space is free once it has ended, and it resolves"
check_also "deleted 50000" "also one whose symbols are too many to keep in memory"
check "crowded sparse" "a sparse memfd of 2TiB pushes no program out"
check_also "crowded fork=1100 { anon } files=1100" "nor do more files and JITs than can be held"
check_also compressed_dwarf "compressed DWARF in a stuck program keeps within the budget"
check_also damaged_frames "so does a damaged .eh_frame"
check_also huge_map "and a JIT's map of six million lines"
check_also deep_paths "the directories of the cache count toward its quota"
check_also one_quota "two recorders, their cache and earlier runs keep within one quota"
check disk_reserve "the cache leaves a reserve free, and the samples have names even so"
check names_before_code "a full cache gives up code before any program's names"
check crash_loop "-G follows a cgroup through 128 restarts, in few words"
finish
