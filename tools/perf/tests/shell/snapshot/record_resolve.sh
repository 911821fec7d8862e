#!/bin/bash
# Flight recorder: every sample has its own task's name and symbols
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "$0")/../lib/snapshot_sick.sh"

# Have the recorder see what is mapped now, and yet save nothing: this snapshot fails.
let_it_see()
{
	mv "$case_dir/work/dir" "$case_dir/dir"
	send snapshot
	mv "$case_dir/dir" "$case_dir/work/dir"
	is "$reply" = err "the answer"
}

storm()
{
	local file

	record "${faults[@]}" -m 128K -- "$subject" repeat=0 { \
		fork { exec="$subjects/beta" fault dlopen="$subjects/libgamma.so" } \
		fork { rename=child fault dlopen="$subjects/libdelta.so" } \
		fault dlopen="$subjects/libgamma.so" dlopen="$subjects/libdelta.so" touch=going }
	await test -e going
	for _ in 1 2 3; do
		rm going
		await test -e going
		snap
	done
	stop
	count_is 3
	for file in "${files[@]}"; do
		resolved "$file"
		grep -vxE 'beta fault_(beta|gamma)|child fault_(alpha|delta)' got >others
		! grep -vxE 'alpha fault_(alpha|gamma|delta)' others || fail "wrong in $file"
		has got 'beta fault_gamma'
		has got 'child fault_delta'
	done
}

pid_reused()
{
	need_root
	once "${faults[@]}" -- "$subject" fork { exec="$subjects/beta" fault=2 } refork { fault=3 }
	resolved
	tally_is "3 alpha fault_alpha 2 beta fault_beta"
	script tid,addr
	is "$(awk '$2 == "7770000" { print $1 }' "$out" | uniq | wc -l)" = 1 "pids"
}

# Its FORK, COMM and MMAP2 are folded, since the ring wraps and time passes.
long_gone()
{
	as=(taskset -c 0)
	record "${faults[@]}" -m 32K -- "$subject" \
		fork { exec="$subjects/beta" fault=3000 nap=600 fault=3000 nap=600 fault=5 } \
		touch=gone pause
	await test -e gone
	snap
	resolved
	is "$(sort -u got)" = "beta fault_beta" "names and symbols"
	script tid perf.data --show-mmap-events --show-task-events
	lacks "$out" 'COMM exec'
}

older_than_the_recorder()
{
	need_root
	spawn "$subjects/beta" touch=up await=go fault=4
	await test -e up
	set -- "$pid"
	record "${faults[@]}" -a
	touch go
	wait "$1"
	snap
	resolved
	tally_is "4 beta fault_beta"
}

# CPU-wide events see a task after its EXIT record.
last_breath()
{
	need_tracepoints
	record -a -e sched:sched_switch -- "$subject" fork=5 { rename=dying nap=1 } touch=gone pause
	await test -e gone
	snap
	script trace:comm,tid,trace
	has "$out" 'dying.*(prev_state=| )[XZ]'
	lacks "$out" '^ *:[0-9]+ .*(prev_comm=dying|dying:[0-9]+ .* ==>)'
}

# The thread that maps the library is not the one that is recorded.
sibling_maps()
{
	spawn "$subject" thread { touch=tid await=loaded dlopen="$subjects/libgamma.so" \
		touch=faulted pause } await=go load="$subjects/libgamma.so" touch=loaded pause
	await test -e tid
	record "${faults[@]}" -t "$(cat tid)"
	touch go
	await test -e faulted
	snap
	resolved
	tally_is "1 alpha fault_gamma"
}

# Whether the recorder has noticed a loss, and has read /proc since.
is_scanned()
{
	local task

	send ping
	snap
	for task in "/proc/$recorder/task/"*; do
		[ "$(<"$task/comm")" != perf-scan ] || matches poll "$task/wchan" || return
	done
}

# The recorder is stopped while far more happens than the sideband ring holds.
overflow()
{
	record "${faults[@]}" -m 32M -- "$subject" cpu=0 rename=before fault touch=before await=go \
		repeat=24000 { rename=during } fork { exec="$subjects/beta" fault } \
		touch=during await=go2 rename=after fault touch=after pause
	await test -e before
	kill -STOP "$recorder"
	touch go
	await test -e during
	kill -CONT "$recorder"
	await is_scanned
	touch go2
	await test -e after
	snap
	has "$log" 'samples have no user symbols, as task records were lost'
	resolved
	tally_is "1 : [unknown] 1 after fault_alpha 1 before fault_alpha"
}

# Children that come and go fill the log many times over. The first is in the rings still.
outlived_history()
{
	record "${faults[@]}" -m 4M -- "$subject" cpu=0 \
		fork { exec="$subjects/beta" fault } fault fork=600 { } \
		thread { repeat=200 { repeat=1000 { rename=busy } nap=5 } touch=done pause } pause
	await test -e "done"
	snap
	has "$log" 'samples have no user symbols, being older than the task history'
	resolved
	tally_is "1 : [unknown] 1 alpha fault_alpha"
}

# Only those that have run are read from /proc again, and the others keep their symbols.
idle_through_loss()
{
	need_root
	spawn "$subjects/beta" touch=up pause
	await test -e up
	spawn "$subject" background=20 { pause } touch=sleeper raise=19 fault touch=woke pause
	await test -e sleeper
	record -a "${faults[@]}" -m 32M
	kill -STOP "$recorder"
	"$subject" cpu=0 repeat=30000 { rename=during }
	kill -CONT "$recorder"
	await is_scanned
	kill -CONT "$(<sleeper)"
	await test -e woke
	snap
	resolved
	tally_is "1 alpha fault_alpha"
	script tid perf.data --show-task-events
	is "$(grep -c "COMM: beta:$(<up)/" "$out")" = 1 "times that an idle process was read"
}

# The unwinder needs none of them, and they would push the rest out of the history.
anonymous_data()
{
	once -e cpu-clock --call-graph dwarf -- "$subject" fault=100 spin=200
	script ip,sym perf.data --show-mmap-events
	has "$out" ' descend$'
	lacks "$out" 'MMAP.*0x7770000'
}

replaced()
{
	cp "$subject" program
	spawn ./program touch=up await=go fault=2
	await test -e up
	set -- "$pid"
	record "${faults[@]}" -p "$1"
	rm program
	cp "$subjects/beta" program
	touch go
	ends_with 0
	resolved
	tally_is "2 program fault_alpha"
}

# The cache's path is also relative where there is no HOME, as under perf daemon.
relative_cache()
{
	printf '%s\n' '[buildid]' 'dir = cache' >"$HOME/.perfconfig"
	replaced
	[ -d cache/.build-id ] || fail "the cache is not where it was asked for"
}

# With -N nothing is saved, and no symbol is better than the new binary's.
replaced_unsaved()
{
	cp "$subject" program
	record -N "${faults[@]}" -- ./program fault touch=up pause
	await test -e up
	rm program
	cp "$subjects/beta" program
	stop
	resolved
	tally_is "1 program [unknown]"
	[ ! -e "$HOME/.debug" ] || fail "-N filled the build-id cache"
}

# It has its own /tmp and pids, and is gone before the snapshot.
container()
{
	need_root
	cat >enter <<-EOF
		exec 3<"$PWD"
		mount -t tmpfs none /var/tmp
		cp "$subjects/beta" /var/tmp/inside
		cd /proc/self/fd/3/
		mount -t tmpfs none /tmp
		exec /var/tmp/inside jit=compiled fault touch=up await=go
	EOF
	mkdir dir
	record -o dir/perf.data "${faults[@]}" -- setpriv --pdeathsig KILL sh -c '
		setpriv --pdeathsig KILL unshare -mpf --kill-child sh enter
		touch gone
		exec sleep 600'
	await test -e up
	let_it_see
	touch go
	await test -e gone
	stop
	resolved dir/perf.data
	tally_is "3 inside compiled 1 inside fault_beta"
}

jit()
{
	mkdir dir
	record -o dir/perf.data "${faults[@]}" -- "$subject" jit=early touch=pid await=go \
		jit='a "method" name' touch=later pause
	await test -e pid
	let_it_see
	touch go
	await test -e later
	rm "/tmp/perf-$(cat pid).map"
	stop
	script addr,ip,sym dir/perf.data
	is "$(grep -c '7770000.* a "method" name$' "$out")" = 3 "faults in the JIT's code"
}

# Only the archive goes to the other machine.
archived()
{
	local archive=$tests_dir/../../perf-archive.sh

	[ -f "$archive" ] || archive=${PERF_ARCHIVE:-$(perf --exec-path)/perf-archive}
	[ -f "$archive" ] || skip "no perf archive"
	command -v bzip2 >/dev/null || skip "perf archive needs bzip2"
	cp "$subjects/beta" program
	once "${faults[@]}" -- ./program fault jit=compiled touch=pid nap=400
	rm program "/tmp/perf-$(cat pid).map"
	PERF_BUILDID_DIR=$HOME/.debug bash "$archive"

	export HOME=$PWD/elsewhere
	mkdir -p "$HOME/.debug"
	tar -xf perf.data.tar.bz2 -C "$HOME/.debug"
	resolved
	tally_is "3 program compiled 1 program fault_beta"
}

# A link in the container's /tmp points at a file of the host.
symlink_not_followed()
{
	need_root
	echo "0 ffffffffffff secret" >secret
	record "${faults[@]}" -- "$subject" touch=pid await=go jit=compiled touch=up pause
	await test -e pid
	ln -s "$PWD/secret" "/tmp/perf-$(cat pid).map"
	touch go
	await test -e up
	stop
	rm "/tmp/perf-$(cat pid).map"
	! grep -rqs compiled "$HOME/.debug/jit" || fail "the link was followed"
	script ip,dso
	lacks "$out" /jit/
}

# The name of a memfd is the process's to choose, and so is the size of a file that it maps.
cache_is_confined()
{
	need_root
	cp "$subjects/beta" copied
	cp "$subjects/libgamma.so" growing
	mkdir dir
	record -o dir/perf.data "${faults[@]}" -- "$subject" memfd=a/../../../outside \
		load=./growing touch=up pause
	await test -e up
	let_it_see
	truncate -s 64M growing
	stop
	[ ! -e "$case_dir/outside" ] || fail "a file was saved outside the cache"
	is "$(find "$HOME/.debug" -path '*growing*' -name elf -size -1024k | wc -l)" = 1 \
		"copies of the size that it had"
}

# These inherit the events while the recorder is still starting.
forked_at_start()
{
	spawn "$subject" repeat=0 { background { nap=500 fault } nap=10 }
	record "${faults[@]}" -p "$pid"
	await has_faults
	nap 0.5
	has_faults
	is "$(sort -u got)" = "alpha fault_alpha" "names and symbols"
}

has_faults()
{
	snap
	resolved
	[ -s got ]
}

check storm "an exec and dlopen() storm during snapshots mixes up no symbols"
check pid_reused "a pid that is reused in the window is two tasks"
check_also long_gone "a process that began long before the window, and has exited, resolves"
check_also older_than_the_recorder "so does one that began before the recorder"
check last_breath "a task is named in the samples that follow its EXIT"
check sibling_maps "a thread given to -t resolves in a library that another has loaded"
check overflow "where sideband was lost samples stay without symbols, and resolve on both sides"
check_also outlived_history "a process that has not changed resolves beyond the task history"
check idle_through_loss "one that slept through a loss is not read again, and resolves"
check anonymous_data "DWARF stacks unwind without the mappings of anonymous data"
check replaced "a binary that is replaced while it runs keeps its symbols"
check relative_cache "it does so in a build-id cache with a relative path"
check replaced_unsaved "one that was not saved gets none, not the new one's"
check container "a container and its JIT resolve once they are gone"
check cache_is_confined "a process chooses neither where nor how much is saved"
check forked_at_start "children that a -p target forks during start-up resolve"
check jit "a JIT resolves once its map is gone"
check_also archived "they resolve elsewhere after perf archive"
check symlink_not_followed "a symbolic link in place of a JIT's map is not followed"
finish
