#!/bin/bash
# perf snapshot: list, dump and resize
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq and perl have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

idle_recorder()
{
	record -N -m 64K -e cpu-clock:u "$@" -- "$subject" spin=20 pause
}

# peer CODE [ARGUMENT...]: run perl, in which sock() makes a socket of the recorder's kind.
peer()
{
	exec perl -MSocket -e '$| = 1; $SIG{PIPE} = "IGNORE";
		sub sock { socket(my $s, AF_UNIX, SOCK_SEQPACKET, 0) or die $!; $s }
		sub dial { my $s = sock; connect($s, pack_sockaddr_un($_[0])) or die "$!\n"; $s }
		'"$1" "${@:2}"
}

# impostor NAME ANSWER: a server under that name that gives any request that answer.
impostor()
{
	need perl
	spawn peer '$s = sock; bind($s, pack_sockaddr_un("$ARGV[0].new")) && listen($s, 8) or die;
		rename("$ARGV[0].new", $ARGV[0]);
		while (accept($c, $s)) {
			recv($c, $_, 99, 0); send($c, eval $ARGV[1], 0); close $c;
		}' \
		"$PERF_SNAPSHOT_DIR/$1" "$2"
	await test -S "$PERF_SNAPSHOT_DIR/$1"
}

none()
{
	ask list --json
	holds '. == []'
	denied "No recorder is running; start one with 'perf record -S'" dump
	denied 'No recorder has pid 1;' dump 1
	denied "'12x' is not a process id" dump 12x
	denied "unknown command 'dupm'" dupm
	denied "'64' has no unit" resize 64
	denied "'many' is not a number" resize many
	denied "'5' is not a number with a known unit" list --timeout 5
}

lists()
{
	idle_recorder -e page-faults:u -o "$odd_name"
	snap
	ask list --json
	is_utf8
	holds 'length == 1' ".[0].pid == $recorder" ".[0].uid == $(id -u)" '.[0].snapshots == 1' \
	      '.[0].events == ["cpu-clock:u", "page-faults:u"]' '.[0].ring_size == 65536' \
	      '.[0] | .held_ns > 0 and .memory >= .rings * .ring_size' \
	      ".[0].output == \"$PWD/\" + $odd_json"
	ask list
	has "$out" "^ *$recorder .* 1  cpu-clock:u,page-faults:u > "
	grep -qF "$odd_shown" "$out" || fail "the path is not escaped: $(cat "$out")"
}

dumps()
{
	idle_recorder -o "$odd_name"
	ask dump
	[ "$(cat "$out")" -ef "$odd_name" ] || fail "not the snapshot's path: $(cat "$out")"

	echo old >copy
	ask dump "$recorder" -o copy
	is "$(cat "$out")" = copy "the path"
	cmp copy "$odd_name"
	ask dump -o -
	cmp "$out" "$odd_name"

	ln -s copy link
	ask dump -o link
	[ -L link ] || fail "the link was replaced"
	cmp copy "$odd_name"
}

failed_dumps()
{
	mkdir gone
	idle_recorder -o gone/perf.data
	denied 'Cannot write no/such: No such file' dump -o no/such
	count_is 0 gone/perf.data

	as=(prlimit --fsize=512)
	denied 'Cannot write copy: File too large' dump -o copy
	has "$case_dir/err" "own copy is $PWD/gone/perf.data.2"
	as=()

	rm -r gone
	denied 'could not write a snapshot: No such file' dump -o copy
	is "$(ls -A)" = "" "the files left"
}

two()
{
	idle_recorder -o one
	first=$recorder
	idle_recorder -o other
	denied "2 recorders are running; give the pid of one:.* $first" dump
	ask dump "$first"
	count_is 1 one
	count_is 0 other
}

resizes()
{
	idle_recorder --snapshot-memory 1G
	ask resize 100K
	has "$out" 'rings? of 128KiB'
	denied 'could not resize: .*--snapshot-memory' resize "$recorder" 2G
	ask list --json
	holds '.[0].ring_size == 131072'
}

stale()
{
	idle_recorder
	kill -9 "$recorder"
	ends_with 137
	await eval 'ask list --json; [ ! -e "$PERF_SNAPSHOT_DIR/$recorder" ]'
	ask list --json
	holds '. == []'
}

stopped()
{
	idle_recorder
	kill -STOP "$recorder"
	await grep -q '^State:.T' "/proc/$recorder/status"
	ask list --json --timeout 50ms
	holds ". == [{ pid: $recorder, uid: $(id -u), error: \"does not answer\" }]"
	denied "perf snapshot peek $recorder" dump --timeout 50ms
	kill -CONT "$recorder"
	await logged ', on dump'
}

bad_clients()
{
	need perl
	idle_recorder
	spawn peer 'srand 7; @held = map { dial $ARGV[0] } 1 .. 40;
		for $size (1, 15, 16, 17, 60000) {
			$s = dial $ARGV[0];
			send($s, pack("C*", map { rand 256 } 1 .. $size), 0);
			recv($s, $reply, 9999, 0);
			print((unpack "Ll", $reply)[1] ? "refused\n" : "served\n");
		}
		send($deaf = dial($ARGV[0]), pack("LLQ", 0x70736e31, 1, 0), 0);
		print "done\n"; sleep' "$PERF_SNAPSHOT_DIR/$recorder" >answers
	await grep -q '^done' answers
	is "$(grep -c refused answers)" = 5 "junk requests refused"
	ask dump
	count_is 1
}

bad_servers()
{
	impostor 1 '"junk"'
	denied 'No recorder has pid 1;' dump 1
	denied 'an answer that this perf does not know' dump "$pid"

	impostor 2 'pack "LlQ5a1024a4096", 0x70736e31, (0) x 6, "", "/etc/passwd"'
	denied "without the snapshot's file" dump "$pid" -o copy
	[ ! -e copy ] || fail "a file was written"
}

other_user()
{
	need_root
	need perl
	idle_recorder
	unprivileged
	chown root "$PERF_SNAPSHOT_DIR" "$PERF_SNAPSHOT_DIR/$recorder"
	denied 'Only root sees those of other users' dump "$recorder"

	chmod 777 "$PERF_SNAPSHOT_DIR" "$PERF_SNAPSHOT_DIR/$recorder"
	(peer '$> = 65534; $s = dial $ARGV[0]; send($s, pack("LLQ", 0x70736e31, 2, 0), 0);
		recv($s, $reply, 9999, 0); print length $reply' \
		"$PERF_SNAPSHOT_DIR/$recorder") >length
	is "$(cat length)" = 0 "the bytes of an answer to another user"
	count_is 0
}

root_asks_user()
{
	need_root
	mkdir -m 700 "$top_dir/private"
	unprivileged
	idle_recorder
	denied 'Permission denied' dump -o "$top_dir/private/copy"
	as=()
	ask dump -o "$top_dir/private/copy"
	cmp perf.data "$top_dir/private/copy"
	is "$(stat -c %u perf.data "$top_dir/private/copy" | xargs)" = "65534 0" "the owners"
}

# Its sessions get no environment, so the socket is in /run: a private one, here.
daemon()
{
	need_root
	mount -t tmpfs none /run
	printf '%s\n' '[daemon]' "base = $PWD" '[session-flight]' \
		'run = -S -N -a -m 64K -e cpu-clock' >config
	spawn perf daemon start --foreground --config config
	await grep -qs ready: session-flight/output
	recorder=$(sed -n 's/.*ready: pid \([0-9]*\).*/\1/p' session-flight/output)
	trap 'kill "$recorder" 2>/dev/null; umount -l /run' EXIT

	PERF_SNAPSHOT_DIR=/run/perf-snapshot ask dump "$recorder"
	has "$out" "^$PWD/session-flight/perf.data.2"
	perf daemon signal --config config --session flight
	await grep -q ', on signal' session-flight/output
	perf daemon ping --config config >pong
	has pong '^OK +flight'
	perf daemon stop --config config
	await is_gone "$recorder"
	count_is 2 session-flight/perf.data
	trap 'umount -l /run' EXIT
}

cannot_peek()
{
	need_root
	spawn "$subject" pause
	denied 'has no perf events' peek "$pid"
	denied 'There is no process' peek 4194304
	idle_recorder -o "$case_dir/perf.data"
	grep -qs '^perf_attr' "/proc/$recorder/fdinfo/"* ||
		denied 'peek needs CONFIG_PERF_SNAPSHOT' peek "$recorder"
	unprivileged
	denied 'takes the right to ptrace' peek "$pid"
	is "$(ls -A)" = "" "the files left"
}

completes()
{
	local script=$tests_dir/../../perf-completion.sh words

	is "$(perf snapshot --list-cmds | xargs)" = \
		"list dump peek recover resize trigger info why summary timeline pack" \
		"commands"
	perf snapshot timeline --list-opts >"$out" || true
	has "$out" '--time '

	[ -f "$script" ] || script=${PERF_COMPLETION:-}
	[ -f "$script" ] || skip "perf-completion.sh is not installed"
	words=$(bash -c '. "$1"; COMP_WORDS=(perf snapshot ti) COMP_CWORD=2
		_perf; echo $COMPREPLY' - "$script")
	is "$words" = timeline "the completion of 'ti'"
}

check none "with no recorder, and with bad arguments, errors name the fix"
check lists "list shows a recorder, and an odd path as text"
check dumps "dump prints a complete file's path, and -o copies it"
check failed_dumps "a dump or a copy that fails leaves no file"
check two "with two recorders a pid is needed, and picks one"
check resizes "resize rounds up, and is refused past the limit"
check stale "a killed recorder's socket is removed"
check stopped "a stopped recorder is listed, times out, and serves the request later"
check bad_clients "clients that stall, send junk or do not listen hold nothing up"
check bad_servers "a server's claimed pid and junk answers are not believed"
check other_user "another user is refused, even if the modes let them connect"
check root_asks_user "-o is written with the client's privileges"
check daemon "perf daemon runs a -S session"
check cannot_peek "peek says why it cannot"
check completes "commands and options are offered for completion"
finish
