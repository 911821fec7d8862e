# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of --snapshot-stalls and perf snapshot why share.

# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "${BASH_SOURCE[0]}")/snapshot_incident.sh"

# A snapshot waits 5 seconds for a stall's end, and a starved thread gets a turn in each.
threshold=$((threshold < 1200 ? threshold / 2 : 600))
stall=$((threshold * 5))
printf -v stall_s %d.%03d $((stall / 1000)) $((stall % 1000))
last_cpu=$(($(nproc) - 1))

# The options that the service is shipped with.
service=(-a -g --snapshot-stalls --snapshot-history 7d)

# Any language can make these two calls.
marks=syscalls:sys_enter_mkdir..syscalls:sys_enter_rmdir

# On each CPU, a thread that spins and a pair that switches as fast as it can.
saturate()
{
	local cpu

	for ((cpu = 0; cpu <= last_cpu; cpu++)); do
		spawn "$subjects/beta" cpu="$cpu" spin=0
		loads+=("$pid")
		spawn taskset -c "$cpu" perf bench sched pipe -T -l 2000000000 >/dev/null
		loads+=("$pid")
	done
}
loads=()

unload()
{
	[ ${#loads[@]} = 0 ] || kill "${loads[@]}"
	loads=()
}

# plant NAME: in a program of that name, a thread waits for a lock. $at is a time within that wait.
plant()
{
	cp "$subjects/crowd" "$1"
	rm -f settled stalled
	STALL_MS=$stall spawn "./$1" 0
	await test -e settled
	nap 0.2
	kill -USR1 "$pid"
	await test -e stalled
	at=$(($(date -r stalled +%s%3N) - stall / 2))
	at=@${at%???}.${at: -3}
	kill "$pid"
}

# is_planted NAME ARGUMENT...: why, given those, explains that stall.
is_planted()
{
	why "${@:2}" --comm "$1"
	verdict_is running '.comm == "culprit"'
	says 'any(.chain[].stack[]?; test("hold_for_long"))'
}

# watch_stalls TRIGGER [ARGUMENT...]
watch_stalls()
{
	depends_on_time "$threshold"
	need_tracepoints
	need jq
	record -a --snapshot-stalls --snapshot-on "$1>${threshold}ms" "${@:2}"
}

# why [ARGUMENT...]: the answer goes to why.txt and why.json.
why()
{
	[ -z "${recorder:-}" ] || depends_on_time "$threshold"
	perf snapshot why -f "$@" >why.txt
	perf snapshot why -f --json "$@" >why.json
	is "$(wc -l <why.txt)" -le 40 "lines"
}

# why.json, a line for each part. What every report has for each cause is left out, so that a new
# cause changes no other's recording.
json_to_expect()
{
	jq -Sc '.shares |= with_entries(select(.value > 0)) | .missing |= sort |
		.verdict |= with_entries(select(.value != null)) | to_entries | sort_by(.key)[] |
		{ (.key): (.value | if type == "array" then .[] else . end) }' why.json
}

# says FILTER: that is true of the JSON.
says()
{
	jq -e "$1" why.json >/dev/null || fail "not $1: $(cat why.txt)"
}

# explain: the first triggered snapshot, once the recorder has given its own verdict.
explain()
{
	await logged ', on trigger'
	unload
	await logged 'record: why '
	stop
	file=$(sed -n 's/^\[ perf record: why \([^:]*\):.*/\1/p' "$log" | first 1)
	why "$file"
	has "$log" "why $file: $(jq -r .verdict.kind why.json)"
}

# verdict_is KIND FILTER: and that is true of the verdict.
verdict_is()
{
	says ".verdict | .kind == \"$1\" and ($2)"
}

# link_has INDEX FUNCTION: on the stack of that link of the chain.
link_has()
{
	says ".chain[$1].stack | any(test(\"$2\"))"
}

build_chains()
{
	need c++
	[ -e "$top_dir/chains" ] ||
		c++ -O2 -pthread -o "$top_dir/chains" "$sources/chains.cc"
	chains=$top_dir/chains
}

# mount_slow_disk DIRECTORY: on a $device that takes no request while $fuse is stopped.
mount_slow_disk()
{
	need mkfs.ext4 losetup
	mount_fuse backing
	truncate -s 256M backing.real/image
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 backing.real/image
	device=$(losetup -f --show backing/image) || skip "no loop device"
	at_end "losetup -d $device"
	mkdir "$1"
	mount "$device" "$1" || skip "no ext4"
	at_end "umount -l $PWD/$1"
	at_end "kill -CONT $fuse"
	device=${device##*/}
}

# with_disk_hung COMMAND...: it is let go when the trigger has had time to fire.
with_disk_hung()
{
	sync backing/image
	dd if=backing/image iflag=nocache count=0 status=none
	kill -STOP "$fuse"
	spawn "$@"
	await status_is '.snapshots > 0'
	nap "$stall_s"
	kill -CONT "$fuse"
	wait "$pid"
}

slow_peer='import socket, sys, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
client = server.accept()[0]
client.recv(4096)
time.sleep(float(sys.argv[1]))
client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")'

# A request waits for a child, which writes a file in ./disk back while that hangs.
sync_slowly()
{
	echo data >disk/file
	with_disk_hung "$subject" begin fork '{' exec="$(command -v sync)" disk/file '}' end
}

# A TCP server, as $peer, that is late with its one answer. Its port is in the file "port".
start_peer()
{
	need /usr/bin/python3
	spawn /usr/bin/python3 -ISc "$slow_peer" "$stall_s" >port
	peer=$pid
	await test -s port
}

# On a socket here, with a new database. Sets $bin to the directory of its programs.
spawn_postgres()
{
	local found=(/usr/lib/postgresql/*/bin/postgres)
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

	need_root
	need "${found[-1]}"
	bin=${found[-1]%/*}
	chown 65534 .
	if [ ! -d "$top_dir/database" ]; then
		"${nobody[@]}" "$bin/initdb" -N -A trust -U test -D data >/dev/null
		mv data "$top_dir/database"
	fi
	cp -a "$top_dir/database" data
	spawn "${nobody[@]}" "$bin/postgres" -D data -F -k "$PWD" -h '' 2>server.log
	at_end "kill -QUIT $pid; wait $pid"
}
