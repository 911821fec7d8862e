#!/bin/bash
# Flight recorder: many kinds of trouble at once
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "$0")/../lib/snapshot_sick.sh"

# CHAOS_SECONDS and CHAOS_SEED choose the run. Each trouble is on or off, at random.

storm()
{
	if [ "$1" = on ]; then
		spawn "$subject" repeat=0 { fork { exec="$subjects/beta" fault anon } \
			fork { fault dlopen="$subjects/libgamma.so" } repeat=200 { rename=alpha } }
		stormer=$pid
	else
		kill -9 "$stormer"
		wait "$stormer" 2>/dev/null || true
	fi
}

# The same path is one program and then the other. A link tells which, by its name.
deploy()
{
	local name=alpha

	[ "$1" = on ] || name=beta
	cp "$subjects/$name" new
	mv new server
	ln -sf ../server "names/$name"
	"names/$name" fault=3
}

stopped_recorder()
{
	kill -STOP "$recorder"
	"$subject" cpu=0 fault repeat=25000 { rename=alpha } exec="$subjects/beta" fault
	kill -CONT "$recorder"
}

full_disk()
{
	rm -f disk/filler
	[ "$1" = off ] || cat /dev/zero >disk/filler 2>/dev/null || true
}

hung_mount()
{
	if [ "$1" = on ]; then kill -STOP "$fuse"; else kill -CONT "$fuse"; fi
}

memory_pressure()
{
	if [ "$1" = on ]; then
		rm -f fed
		spawn "${enter[@]}" "$subject" eat=150 touch=fed pause
		eater=$pid
		await test -e fed
	else
		kill -9 "$eater"
		wait "$eater" 2>/dev/null || true
	fi
}

hotplug()
{
	if [ "$1" = on ]; then echo 0; else echo 1; fi >/sys/devices/system/cpu/cpu1/online
}

module()
{
	local tool=insmod

	[ "$1" = on ] || tool=rmmod
	$tool "$SNAPSHOT_SPARE_MODULE"
}

check_symbols()
{
	script comm,addr,ip,sym "$1" --kallsyms /dev/null
	awk '$2 == "7770000" { print $1, $NF }' "$out" >got
	! grep -vxE 'alpha fault_(alpha|gamma)|beta fault_beta|.* \[unknown\]|:[0-9]+ .*' got ||
		fail "wrong symbols in round $round"
	named=$((named + $(grep -c fault_ got || true)))
}

request()
{
	local start=${EPOCHREALTIME/./} took file

	if perf snapshot dump -o "copy.$round" >/dev/null 2>answer; then
		written=$((written + 1))
	else
		[ "${state[full_disk]}" = on ] || fail "round $round: $(<answer)"
		has answer 'No space left on device'
	fi
	took=$(((${EPOCHREALTIME/./} - start) / 1000))
	slowest=$((took > slowest ? took : slowest))

	# A reader would wait for the mount.
	for file in copy.*; do
		[[ ${state[hung_mount]} = off && -e $file ]] || break
		check_symbols "$file"
		rm "$file"
	done
}

chaos()
{
	local troubles=(storm deploy stopped_recorder full_disk hung_mount memory_pressure)
	local round written=0 named=0 slowest=0 name until early_memory early_fds
	local -A state

	[ -z "${SNAPSHOT_HOTPLUG:-}" ] || troubles+=(hotplug)
	[ -z "${SNAPSHOT_HOTPLUG:-}" ] || at_end 'hotplug off'
	[ -z "${SNAPSHOT_SPARE_MODULE:-}" ] || troubles+=(module)
	[ -z "${SNAPSHOT_SPARE_MODULE:-}" ] || at_end 'module off'
	for name in "${troubles[@]}"; do
		state[$name]=off
	done

	limit_memory 256M
	mount_tmpfs disk 24M
	mount_fuse sick
	mkdir names
	cp "$subjects/beta" sick.real
	spawn sick/beta repeat=0 { fault nap=50 }
	as=("${enter[@]}")
	record -a -m 1M "${faults[@]}" -o disk/perf.data
	read_in_all

	RANDOM=${CHAOS_SEED:-1}
	until=$((SECONDS + ${CHAOS_SECONDS:-15}))
	for ((round = 0; round < 2 * ${#troubles[@]} || SECONDS < until; round++)); do
		name=${troubles[round < ${#troubles[@]} ? round : RANDOM % ${#troubles[@]}]}
		if [ "${state[$name]}" = on ]; then state[$name]=off; else state[$name]=on; fi
		"$name" "${state[$name]}"
		request

		usage
		[ -n "$early_fds" ] || early_fds=$fds early_memory=$memory
		is "$fds" -le $((early_fds + 8)) "descriptors in round $round"
		sanitized || is "$memory" -le "$in_all" "KiB of memory in round $round"
	done

	hung_mount off
	state[hung_mount]=off
	request
	note "$round requests, $written written, the slowest answered in $slowest ms;" \
	     "$named samples named; $early_memory KiB at first, $memory KiB at the end"
	is "$named" -gt 0 "samples that were named"
	is "$(held '*')" -le 1100 "files that are held"
	is "$(oom_kills)" = 0 "OOM kills"
	kill -TERM "$recorder"
	ends_with 0
}

check_also chaos "among mixed troubles each request is answered, and no symbol is wrong"
finish
