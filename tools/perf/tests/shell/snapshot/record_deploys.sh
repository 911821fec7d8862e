#!/bin/bash
# Flight recorder: triggers follow their files through deploys, and into containers
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

slow_call="./points:request>${threshold}ms"

# deploy HOW OPTION...: put another build at the path.
deploy()
{
	mkdir -p next
	(cd next && build_points "${@:2}")
	case $1 in
	rename)		mv next/points points ;;
	overwrite)	cp next/points points ;;
	link)		ln -sfn "$(mktemp -p . release.XXX)" points.new
			cp --remove-destination next/points "$(readlink points.new)"
			mv -T points.new points ;;
	esac
}

has_tracepoints()
{
	[ "$(grep -c "_$recorder/.*site=.*arg1=" "$tracefs/uprobe_events")" = "$1" ]
}

# follows HOW TARGET: a supervisor, which is recorded, starts the new file.
follows()
{
	local supervisor=(sh -c "until [ -e go ]; do sleep 0.02; done
				 ./points sleeps 1 sleeps $stall; exec sleep 1h")

	build_points
	case $2 in
	workload)	watch "$slow_call" -- "${supervisor[@]}" ;;
	-p)		spawn "${supervisor[@]}"
			watch "$slow_call" -p "$pid" ;;
	-a)		spawn "${supervisor[@]}"
			watch "$slow_call" -a ;;
	esac
	deploy "$1" -O0
	await logged 'now watches the new'
	[ "$2" = -a ] || ./points sleeps "$stall"
	touch go
	await_incident 'points .* had been in request'
	stack_has wait_for_disk request main
	lacks "$tracefs/uprobe_events" "_$recorder/"
}

old_one_goes_on()
{
	build_points
	spawn ./points touch up await go sleeps "$stall" await end
	victim=$pid
	await test -e up
	watch "$slow_call" -a
	deploy rename -O0
	await logged 'now watches the new'
	await has_tracepoints 2
	touch go
	await logged ', on trigger'
	touch end
	await has_tracepoints 1
	stop
	incident "points .tid $victim. had been in request"
}

# A BEGIN that the new file still has is not to wait for an END that it lacks.
function_is_gone()
{
	build_points
	watch "./points:accepted.../points:request>${threshold}ms" -a
	deploy rename -DRENAMED
	await logged 'the function is gone from the new file'
	perf snapshot list >"$out"
	has "$out" 'off: the function is gone'
	./points accept 1 nap "$stall"
	is "$(status .hits)" = 0 "hits"

	deploy rename -O1
	await logged 'now watches the new'
	is "$(status .problem)" = null "the problem"
	rm points
	await status_is '.problem == "the file is gone"'
	stop
}

rolled_back_and_forth()
{
	build_points -DRENAMED
	mv points renamed
	build_points
	mv points named
	ln -s named points
	watch "$slow_call" -a
	for _ in 1 2; do
		ln -sfn renamed points
		await status_is '.problem == "the function is gone from the new file"'
		ln -sfn named points
		await status_is '.problem == null'
	done
	stop
}

left_open()
{
	build_points
	watch "$slow_call" -a
	cp ./points points.new
	exec 7>>points.new
	mv points.new points
	await status_is '.problem == "the new file is open for writing"'
	exec 7>&-
	await status_is '.problem == null'
	stop
}

# The program is as it was, and its longjmp() is in a new file.
library_upgrade()
{
	local order=./points:%shop:order

	mkdir lib
	cp "$(cc -print-file-name=libc.so.6)" lib
	build_points "-Wl,-rpath,$PWD/lib"
	watch "$order-start/string=arg1/..$order-done>${threshold}ms" -a
	cp lib/libc.so.6 lib/new
	mv lib/new lib/libc.so.6
	await logged 'now watches the new'
	./points order -1 nap "$stall" order "$stall"
	await_incident 'points .* had been between'
	has "$out" 'arg1="slow item"'
}

# plain POINT: an event by itself, which the kernel may hold without tracefs.
plain()
{
	build_points
	watch "$1" -a
	deploy rename -O0
	await logged 'now watches the new'
	./points order 0 sleeps 0
	await_incident 'points .* hit '
	script event,ip,sym "$file"
	has "$out" ' (order|request)$'
}

# Its root has an absolute link, which leads to another file here.
container()
{
	build_points -static
	mkdir -p root/srv "root$PWD"
	cp points "root$PWD/points"
	ln -s "$PWD/points" root/srv/app
	spawn chroot root /srv/app touch up await go sleeps "$stall" await never
	victim=$pid
	await test -e root/up
	watch "/proc/$pid/$1:request>${threshold}ms" -p "$pid"
	[ "$1" != exe ] || rm "root$PWD/points"
	touch root/go
	await_incident "app .tid $victim. had been in request"
	stack_has wait_for_disk request main
}

check "follows rename workload" "a file that is renamed into place is probed, for a workload"
check_also "follows link -p" "so is one that a link now leads to, for the target alone"
check_also "follows overwrite -a" "and one that is overwritten"
check_also old_one_goes_on "the old file keeps its probes for as long as it runs"
check_also function_is_gone "a function that is gone is reported, and comes back"
check_also rolled_back_and_forth "also when a link goes back to that file"
check_also left_open "a new file that stays open for writing is reported"
check_also library_upgrade "a new C library gets the probes that see longjmp()"
check_also "plain ./points:request" "a function by itself follows too"
check_also "plain ./points:%shop:order__done" "and a USDT probe"
check_also "container root/srv/app" "/proc/PID/root reaches a container's file, through its links"
check_also "container exe" "/proc/PID/exe reaches the code that runs, though that is deleted"
finish
