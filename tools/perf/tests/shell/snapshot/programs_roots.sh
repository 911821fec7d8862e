#!/bin/bash
# Flight recorder: perf snapshot why reaches the root, beyond wake-ups and with no trigger
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

# as_shipped: record with the service's options, which have no trigger.
as_shipped()
{
	depends_on_time 100
	need_tracepoints
	need jq /usr/bin/python3
	record "${service[@]}"
}

# dump [ARGUMENT...]: and ask why. The machine may have stalls of its own, so say whose.
dump()
{
	snap
	stop
	why "$@"
}

# python NAME CODE: start it under that name, as $pid.
python()
{
	need /usr/bin/python3
	ln -sf /usr/bin/python3 "$1"
	spawn "./$1" -ISc "if True:
	import ctypes, fcntl, mmap, os, signal, socket, subprocess, sys, threading, time
	stall = $stall_s
	def touch(name): open(name, 'w').close()
	def request(work):
		ctypes.CDLL(None).mkdir(b'', 0)
		work()
		ctypes.CDLL(None).rmdir(b'')
	$2"
}

# A server whose port is in the file "port", and whose answer to "slow" is late.
backend='server = socket.create_server(("", 0) if os.environ.get("FAR") else ("127.0.0.1", 0))
	print(server.getsockname()[1], file=open("port", "w"), flush=True)
	while True:
		client = server.accept()[0]
		if b"slow" in client.recv(4096): time.sleep(stall)
		client.sendall(b"HTTP/1.0 200 OK\r\n\r\n"); client.close()'

cause_is()
{
	verdict_is "$1" ".cause == \"$2\" and (${3:-true})"
}

# It overwrites its environment, by which the library knows what to end.
start_redis()
{
	need redis-server redis-cli
	spawn redis-server --port 0 --unixsocket "$PWD/socket" --save '' >server.log
	server=$pid
	at_end "kill -9 $server"
	await redis-cli -s socket ping 2>/dev/null
}

is_waiting_in()
{
	grep -qs "$2" "/proc/$1/task/"*/stack
}

# late_through_proxy: another client keeps the proxy's loop turning meanwhile.
late_through_proxy()
{
	local nginx=/usr/sbin/nginx get=(curl -sfo /dev/null --unix-socket socket)

	need "$nginx" curl
	python backend "$backend"
	await test -s port
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log errors; events { }
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server {
				listen unix:$PWD/socket;
				location / { proxy_pass http://127.0.0.1:$(<port); }
				location /health { return 200; }
			}
		}
	EOF
	spawn "$nginx" -p "$PWD" -e errors -c nginx.conf
	await test -S socket
	cp "$(command -v curl)" checker
	as_shipped
	spawn ./checker "${get[@]:1}" --rate 30/s 'http://localhost/health[1-9999]'
	"${get[@]}" --rate 50/s 'http://localhost/[1-20]' -o /dev/null http://localhost/slow
	dump --comm curl
	verdict_is timer '.comm == "backend"'
	says '[.chain[].comm] == ["curl", "nginx", "backend"]'
}

# A client's pause between two batches, a subscriber, a pool, a shell and a job of low priority.
healthy()
{
	local cli=(redis-cli -s socket)

	start_redis
	as_shipped
	spawn "${cli[@]}" subscribe news >/dev/null
	spawn nice "$subject" spin=0
	python pool "import concurrent.futures
	pool = concurrent.futures.ThreadPoolExecutor(2)
	for batch in range(2):
		for i in range(30): pool.submit(int).result(); time.sleep(0.005)
		time.sleep(stall)
	signal.pause()"
	cp /bin/sh script
	./script -c 'for i in 1 2; do "$@" -r 30 -i 0.01 publish news 1; sleep "$0"; done' \
		"$stall_s" "${cli[@]}" >/dev/null
	dump --comm redis-server --comm redis-cli --comm alpha --comm pool --comm script
	verdict_is none true
}

# in_namespace: the rest of the case has a network of its own, with a peer at 10.9.0.2 in $far.
in_namespace()
{
	need ip nsenter
	spawn unshare -n "$subject" touch=near.up pause
	near=(nsenter -t "$pid" -n)
	spawn unshare -n "$subject" touch=far.up pause
	far=(nsenter -t "$pid" -n)
	await test -e near.up -a -e far.up
	"${near[@]}" ip link add near type veth peer name far netns "$pid" || skip "no veth"
	"${near[@]}" sh -c 'ip address add 10.9.0.1/24 dev near; ip link set near up'
	"${far[@]}" sh -c 'ip address add 10.9.0.2/24 dev far; ip link set far up'
}

# The peer has no address for a while, so what is sent to it is dropped.
lost_packets()
{
	need curl
	in_namespace
	FAR=1 spawn "${far[@]}" /usr/bin/python3 -ISc "if True:
	import os, socket, time
	$backend"
	await test -s port
	"${near[@]}" curl -sf --noproxy '*' "10.9.0.2:$(<port)"
	as_shipped
	"${far[@]}" ip address del 10.9.0.2/24 dev far
	spawn "${near[@]}" curl -sf --noproxy '*' "10.9.0.2:$(<port)"
	await is_waiting_in "$pid" poll
	nap 0.1
	"${far[@]}" ip address add 10.9.0.2/24 dev far
	wait "$pid"
	dump --comm curl
	cause_is network tcp-retransmit ".peer == \"10.9.0.2:$(<port)\""
}

# The name server has been asked, and does not answer.
silent_peer()
{
	in_namespace
	ln -s /usr/bin/python3 resolver
	"${far[@]}" ip address del 10.9.0.2/24 dev far
	watch_stalls "$marks" --filter 'comm == "resolver"'
	"${near[@]}" ./resolver -ISc "if True:
	import ctypes, select, socket
	peer = socket.socket(type=socket.SOCK_DGRAM); peer.connect(('10.9.0.2', 53))
	poll = select.poll(); poll.register(peer, select.POLLIN)
	ctypes.CDLL(None).mkdir(b'', 0); peer.send(b'?'); poll.poll($stall)
	ctypes.CDLL(None).rmdir(b'')"
	explain
	verdict_is timer '.peer == "10.9.0.2:53"'
}

# late_peer ADDRESS TYPE: on a socket of that type.
late_peer()
{
	[ -e /sys/kernel/btf/vmlinux ] || skip "no BTF"
	if [ "$2" = SOCK_DGRAM ]; then
		perf record -v -N -S -a --snapshot-stalls true 2>"$out"
		! grep -q "on_datagram.*failed" "$out" || skip "the kernel refuses fentry programs"
	fi
	as_shipped
	python client "family = socket.AF_INET6 if ':' in '$1' else socket.AF_INET
	server, peer = (socket.socket(family, socket.$2) for _ in range(2))
	server.bind(('$1', 0)); stream = socket.$2 == socket.SOCK_STREAM
	print(server.getsockname()[1], file=open('port', 'w'), flush=True)
	if stream: server.listen()
	peer.connect(server.getsockname()); peer.send(b'?')
	if not os.fork():
		time.sleep(stall)
		server.accept()[0].send(b'!') if stream else server.sendto(*server.recvfrom(1))
		os._exit(0)
	began = time.monotonic(); peer.recv(1)
	print(f'{began:f},{time.monotonic():f}', file=open('range', 'w'), flush=True)"
	wait "$pid"
	dump --tid "$pid" --time "$(<range)"
	verdict_is timer ".peer | test(\"^.?$1.?:$(<port)$\")"
}

accept_queue()
{
	as_shipped
	python listener "server = socket.create_server(('127.0.0.1', 0), backlog=0)
	print(server.getsockname()[1], file=open('port', 'w'), flush=True)
	while not os.path.exists('full'): time.sleep(0.02)
	time.sleep(0.3)
	while True: server.accept()"
	await test -s port
	python client "first = socket.create_connection(('127.0.0.1', $(<port))); touch('full')
	socket.create_connection(('127.0.0.1', $(<port)))"
	wait "$pid"
	dump --comm client
	cause_is network accept-queue ".comm == \"listener\" and .peer == \"127.0.0.1:$(<port)\""
}

delayed_ack()
{
	as_shipped
	python client "server = socket.create_server(('127.0.0.1', 0))
	if not os.fork():
		peer = server.accept()[0]
		while peer.recv(1): peer.send(b'head'); peer.send(b'body')
		os._exit(0)
	peer = socket.create_connection(server.getsockname())
	for i in range(40): peer.send(b'?'); peer.recv(8, socket.MSG_WAITALL)"
	wait "$pid"
	dump --comm client
	cause_is network delayed-ack
}

hung_server()
{
	start_redis
	as_shipped
	spawn redis-cli -s socket -r -1 -i 0.01 incr counter >counted
	await matches -x 30 counted
	kill -STOP "$server"
	nap "$stall_s"
	dump --pid "$pid"
	verdict_is stopped ".tid == $BASHPID"
}

# file_lock flock|lockf: the one waits for good, and the other polls.
file_lock()
{
	as_shipped
	python nightly "file = open('db', 'w'); fcntl.$1(file, fcntl.LOCK_EX); touch('held')
	signal.pause()"
	await test -e held
	python api "file = open('db', 'w'); touch('asked')
	while True:
		try: fcntl.$1(file, fcntl.LOCK_EX | ${2:-0})
		except OSError: time.sleep(0.02)"
	await test -e asked
	nap "$stall_s"
	dump --comm api
	cause_is timer idle '.comm == "nightly" and (.text | test("file lock"))'
}

full_pipe()
{
	as_shipped
	python parent "subprocess.Popen(['yes'], stdout=subprocess.PIPE).wait()"
	await is_waiting_in "$pid" do_wait
	nap "$stall_s"
	dump --comm yes
	verdict_is deadlock '.cycle | test("^yes .* parent .* yes")'
}

# The deadlock is older than the recorder, and its threads have other tids in their own namespace.
old_deadlock()
{
	build_chains
	spawn unshare -pf --kill-child "$chains" deadlock "$stall" 2
	await sh -c 'test "$(grep -l futex /proc/$(pgrep -P "$0")/task/*/stack | wc -l)" = 3' "$pid"
	as_shipped
	nap "$stall_s"
	dump --comm chains
	verdict_is deadlock '.cycle | test("middle") and test("culprit")'
}

safepoint()
{
	need javac
	cat >Slow.java <<-EOF
		public class Slow {
			static volatile long sink;
			static long count(int n) {
				long s = 1;
				for (int i = 0; i < n; i++) s = s * 31 + (s >>> 7) + i;
				return s;
			}
			public static void main(String[] args) throws Exception {
				for (int i = 0; i < 30000; i++) sink = count(2000);
				Thread.sleep(300);
				new Thread(() -> sink = count(2000000000), "counter").start();
				Thread.sleep(50);
				new java.io.File("/dev/null/mark").mkdir();
				Thread.getAllStackTraces();
				new java.io.File("mark").mkdir();
				new java.io.File("mark").delete();
			}
		}
	EOF
	javac Slow.java
	mount_tmpfs memory 1M
	watch_stalls "$marks"
	(cd memory && java -XX:-UsePerfData -XX:+UseParallelGC -cp .. Slow)
	explain
	verdict_is running '.comm == "counter" and .inferred'
}

go_channel()
{
	need_uprobes
	need go
	cat >pool.go <<-EOF
		package main
		import "time"
		var pool = make(chan int)
		//go:noinline
		func lookup() { <-pool }
		func main() {
			for i := 0; i < 2; i++ { go func() { for { } }() }
			go func() { time.Sleep($stall * time.Millisecond); pool <- 1 }()
			lookup()
		}
	EOF
	GOCACHE=$top_dir/go GOTOOLCHAIN=local CGO_ENABLED=0 go build pool.go
	watch_stalls ./pool:main.lookup
	./pool
	explain
	cause_is unknown go-channel '.text | test("in main.lookup")'
}

descriptors_grow()
{
	threshold=2
	watch_stalls syscalls:sys_enter_dup2..syscalls:sys_exit_dup2 --filter 'comm == "grower"'
	python grower "threading.Thread(target=signal.pause, daemon=True).start()
	for fd in 100, 200, 400, 800: os.dup2(0, fd)"
	explain
	cause_is kernel rcu '.text | test("expand_files")'
}

# munmap() wants the lock for writing, which it cannot have while a mapping is being filled.
mmap_lock()
{
	watch_stalls "$marks" --filter 'comm == "mapper"'
	python mapper "libc = ctypes.CDLL(None)
	def fill():
		libc.prctl(15, b'filler')
		flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE
		libc.mmap.restype = ctypes.c_void_p
		while True:
			address = libc.mmap(0, 1 << 29, 3, flags, -1, 0)
			libc.munmap(ctypes.c_void_p(address), 1 << 29)
	threading.Thread(target=fill, daemon=True).start()
	def work():
		end = time.time() + stall
		while time.time() < end: libc.munmap(ctypes.c_void_p(4096), 4096)
	request(work)"
	explain
	cause_is kernel kernel-lock '.comm == "filler" and .lock == "mmap_lock"'
}

# The packets are steered to the victim's CPU, where each is copied for many listeners.
softirq_storm()
{
	need_cpus 2
	in_namespace
	"${far[@]}" unshare -m sh -c 'mount -t sysfs none /sys &&
		printf %x $((1 << $0)) >/sys/class/net/far/queues/rx-0/rps_cpus' "$last_cpu" ||
		skip "no veth"
	spawn "${far[@]}" /usr/bin/python3 -ISc "import signal, socket
listeners = [socket.socket(socket.AF_INET, socket.SOCK_RAW, 253) for _ in range(900)]
open('listening', 'w'); signal.pause()"
	await test -e listening
	watch_stalls "$begin..$end"
	spawn "${near[@]}" taskset -c 0 /usr/bin/python3 -ISc "import socket
flood = socket.socket(socket.AF_INET, socket.SOCK_RAW, 253)
open('flooding', 'w')
while True:
	try: flood.sendto(b'?', ('10.9.0.2', 0))
	except OSError: pass"
	loads=("$pid")
	await test -e flooding
	"$subject" cpu="$last_cpu" begin "spin=$stall" end
	explain
	cause_is kernel interrupts '.interrupt == "NET_RX"'
}

hung_file_server()
{
	mount_fuse served
	as_shipped
	kill -STOP "$fuse"
	at_end "kill -CONT $fuse"
	spawn ls served/missing
	await is_waiting_in "$pid" fuse
	nap "$stall_s"
	dump --pid "$pid"
	cause_is kernel kernel-wait '.text | test("FUSE")'
}

# The thread that supplies the page sleeps first, which is not what the other did.
slow_page()
{
	[ "$(uname -m)" = x86_64 ] || skip "no userfaultfd"
	grep -q ' handle_userfault$' /proc/kallsyms || skip "no userfaultfd"
	watch_stalls "$marks" --filter 'comm == "reader"'
	python reader "import struct
	libc = ctypes.CDLL(None); faults = libc.syscall(323, 0)
	page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE)
	address = ctypes.addressof(ctypes.c_char.from_buffer(page))
	fcntl.ioctl(faults, 0xc018aa3f, struct.pack('3Q', 0xaa, 0, 0))
	fcntl.ioctl(faults, 0xc020aa00, struct.pack('4Q', address, 4096, 1, 0))
	def supply():
		libc.prctl(15, b'pager'); os.read(faults, 32); time.sleep(stall)
		fcntl.ioctl(faults, 0xc020aa04, struct.pack('4Q', address, 4096, 0, 0))
	threading.Thread(target=supply).start()
	request(lambda: libc.strlen(ctypes.c_void_p(address)))"
	explain
	verdict_is fault '.comm == "reader" and (.text | test("until pager"))'
}

spin_lock()
{
	watch_stalls "$marks" --filter 'comm == "spinner"'
	python spinner "libc = ctypes.CDLL(None); lock = ctypes.byref(ctypes.c_int())
	libc.pthread_spin_init(lock, 0); libc.pthread_spin_lock(lock)
	def hold():
		libc.prctl(15, b'holder'); end = time.time() + stall
		while time.time() < end: pass
		libc.pthread_spin_unlock(lock)
	threading.Thread(target=hold).start()
	request(lambda: libc.pthread_spin_lock(lock))"
	explain
	says '.verdict.inferred and .chain[1].comm == "holder"'
}

mount_loop()
{
	need mkfs.ext4 losetup
	truncate -s 128M image
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 image
	device=$(losetup -f --show image) || skip "no loop device"
	at_end "losetup -d $device"
	mkdir disk
	mount "$device" disk || skip "no ext4"
	at_end "umount -l $PWD/disk"
	device=${device##*/}
	numbers=$(<"/sys/block/$device/dev")
}

logger="file = open('disk/log', 'wb', 0); touch('up')
	while True: file.write(bytes(65536)); time.sleep(0.02)"

# frozen [thawed]
frozen()
{
	need fsfreeze
	mount_loop
	as_shipped
	python logger "$logger"
	await test -e up
	at_end "fsfreeze -u $PWD/disk 2>/dev/null || true"
	fsfreeze -f disk
	nap "$stall_s"
	[ $# = 0 ] || fsfreeze -u disk
	dump --comm logger
	cause_is kernel fs-freeze '.comm == "fsfreeze"'
}

# limit_writes BYTES: a second, to the loop device, for a new $cgroup.
limit_writes()
{
	local v1

	make_cgroup blkio
	v1=$cgroup/blkio.throttle.write_bps_device
	if [ -e "$v1" ]; then
		echo "$numbers $1" >"$v1"
	else
		echo "$numbers wbps=$1" >"$cgroup/io.max" || skip "no I/O cgroup"
	fi
}

io_limit()
{
	mount_loop
	limit_writes 1000000
	as_shipped
	"${enter[@]}" dd if=/dev/zero of=disk/file bs=1M count=1 oflag=direct status=none
	dump --comm dd
	cause_is disk io-limit ".device == \"$device\" and (.cgroup | endswith(\"/${cgroup##*/}\"))"
}

dirty_pages()
{
	mount_slow_disk disk
	numbers=$(<"/sys/block/$device/dev")
	echo 1 >"/sys/class/bdi/$numbers/strict_limit"
	at_end "echo 0 >/sys/class/bdi/$numbers/strict_limit"
	echo 4000000 >"/sys/class/bdi/$numbers/max_bytes" ||
		skip "no limit on a device's dirty pages"
	at_end "echo 100 >/sys/class/bdi/$numbers/max_ratio"
	as_shipped
	python logger "$logger"
	logger=$pid
	await test -e up
	cp "$(command -v dd)" backup
	spawn ./backup if=/dev/zero of=disk/dump bs=1M count=200
	await sh -c '[ "$(stat -c %s disk/dump)" -gt 20000000 ]' 2>/dev/null
	kill -STOP "$fuse"
	await is_waiting_in "$logger" balance_dirty
	nap "$stall_s"
	dump --comm logger
	cause_is disk dirty-pages ".device == \"$device\" and .comm == \"backup\""
}

memory_limit()
{
	mount_loop
	dd if=/dev/zero of=disk/index bs=1M count=96 oflag=direct status=none
	limit_memory 32M
	watch_stalls "$marks"
	ln -s /usr/bin/python3 search
	spawn "${enter[@]}" ./search -ISc "if True:
	import ctypes, mmap, os, signal, time
	index = mmap.mmap(os.open('disk/index', os.O_RDONLY), 0, prot=mmap.PROT_READ)
	index.madvise(mmap.MADV_RANDOM)
	ctypes.CDLL(None).mkdir(b'', 0)
	end = time.time() + $stall_s
	while time.time() < end: index[::4096]
	ctypes.CDLL(None).rmdir(b'')
	signal.pause()"
	explain
	cause_is fault memory-limit ".cgroup | endswith(\"/${cgroup##*/}\")"
}

# Both the job and its unit are gone by the time of the snapshot.
unit_that_ended()
{
	need_cpus 2
	chrt -f 2 true || skip "no real-time priority"
	make_cgroup unified
	mkdir "$cgroup/report.service"
	at_end "rmdir $cgroup/report.service 2>/dev/null || true"
	as_shipped
	spawn "$subjects/beta" cpu="$last_cpu" touch=up repeat=0 '{' nap=11 '}'
	await test -e up
	nap 0.1
	"${enter[@]:0:3}" "$cgroup/report.service" \
		chrt -f 2 "$subject" cpu="$last_cpu" spin=$((stall / 2))
	rmdir "$cgroup/report.service"
	dump --comm beta
	verdict_is preempted '.comm == "alpha" and .unit == "report.service"'
}

check late_through_proxy "a late answer is followed through a busy proxy, with no trigger"
check healthy "idle servers, pools, shells and a niced job are no stall"
check_also hung_server "a client whose answer has not come leads to the server that is stopped"
check_also lost_packets "tcp-retransmit: curl's SYN is lost on its way to a peer"
check_also silent_peer "a peer that does not answer is named"
check_also "late_peer ::1 SOCK_STREAM" "so is one that is late, by IPv6"
check_also "late_peer 127.0.0.1 SOCK_DGRAM" "and by UDP"
check_also accept_queue "accept-queue: a listener does not accept"
check_also delayed_ack "delayed-ack: a reply comes in two writes"
check_also "file_lock flock" "idle: the holder of a file lock that is waited for"
check_also "file_lock lockf fcntl.LOCK_NB" "idle: the holder of one that is polled"
check full_pipe "deadlock: a parent waits for a child whose pipe it does not read"
check_also old_deadlock "deadlock: one in a container, from before the recorder began"
check_also safepoint "running: a Java thread keeps the others from their safepoint"
check_also go_channel "go-channel: a goroutine is not blamed for another's wait"
check_also descriptors_grow "rcu: a threaded program's descriptors outgrow their table"
check_also mmap_lock "kernel-lock: a thread that fills a mapping holds mmap_lock"
check_also softirq_storm "interrupts: a flood of packets takes a thread's CPU"
check_also hung_file_server "kernel-wait: the server of a FUSE file system is stopped"
check_also slow_page "fault: a thread that waits for a page has not slept"
check_also spin_lock "a thread spins for a lock whose holder computes"
check_also frozen "fs-freeze: a file system is frozen"
check_also "frozen thawed" "fs-freeze: and one was"
check_also io_limit "io-limit: dd is at its cgroup's limit"
check_also dirty_pages "dirty-pages: a backup has filled the device's share"
check_also memory_limit "memory-limit: an index does not fit in its cgroup"
check_also unit_that_ended "preempted: the culprit's unit is named after it has gone"
finish
