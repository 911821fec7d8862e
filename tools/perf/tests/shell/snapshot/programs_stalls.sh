#!/bin/bash
# Flight recorder: perf snapshot why finds the cause of incidents in real programs
# SPDX-License-Identifier: GPL-2.0
#
# Each incident is planted twice: on a quiet machine, and beside a load that saturates it.

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

redis()
{
	redis-cli -s socket "$@" >/dev/null
}

# start_redis [WORD...]: behind those words, as $server. It is late if its loop is.
start_redis()
{
	local beat

	need_uprobes
	need redis-server redis-cli
	spawn "$@" redis-server --port 0 --unixsocket "$PWD/socket" --save '' --hz 200 \
		--enable-debug-command yes "${redis_options[@]}" >server.log
	server=$pid
	at_end "kill -9 $server"
	await redis ping 2>/dev/null
	beat=$(command -v redis-server):beforeSleep
	$load
	watch_stalls "$beat..$beat"
	redis -r 100 incr counter
}
redis_options=()

# It spins for that many seconds.
lua='local function now() local t = redis.call("time") return t[1] + t[2] / 1e6 end
     local start = now()
     repeat for i = 1, 100000 do end until now() > start + ARGV[1]'

redis_script()
{
	start_redis
	redis eval "$lua" 0 "$stall_s"
	explain
	verdict_is running ".tid == $server"
}

redis_sleeps()
{
	start_redis
	redis debug sleep "$stall_s"
	explain
	verdict_is timer ".tid == $server"
	link_has 0 debugCommand
}

redis_stopped()
{
	start_redis
	cp /bin/sh operator
	./operator -c 'kill -STOP $0; sleep $1; kill -CONT $0' "$server" "$stall_s"
	explain
	verdict_is stopped '.comm == "operator"'
}

redis_frozen()
{
	local state=freezer.state frozen=FROZEN thawed=THAWED

	make_cgroup freezer
	[ -e "$cgroup/$state" ] || state=cgroup.freeze frozen=1 thawed=0
	start_redis "${enter[@]}"
	at_end "echo $thawed >$cgroup/$state"
	echo "$frozen" >"$cgroup/$state"
	nap "$stall_s"
	echo "$thawed" >"$cgroup/$state"
	explain
	verdict_is stopped ".cgroup | endswith(\"/${cgroup##*/}\")"
}

redis_throttled()
{
	make_cgroup cpu
	start_redis "${enter[@]}"
	set_quota 8 100
	redis eval "$lua" 0 "$stall_s"
	set_quota 1000 100
	explain
	verdict_is throttled ".cgroup | endswith(\"/${cgroup##*/}\")"
}

# It has a quota, which is not the cause.
redis_neighbour()
{
	need_cpus 2
	chrt -f 2 true || skip "no real-time priority"
	make_cgroup cpu
	set_quota 90 100
	start_redis "${enter[@]}" taskset -c "$last_cpu"
	chrt -f 2 "$subject" cpu="$last_cpu" spin=$((stall / 2))
	explain
	verdict_is preempted '.comm == "alpha"'
}

redis_syncs()
{
	mount_slow_disk disk
	redis_options=(--dir disk --appendonly yes --appendfsync always)
	start_redis
	with_disk_hung redis incr counter
	explain
	verdict_is disk ".device == \"$device\" and .tid == $server"
	link_has 0 fdatasync
}

start_postgres()
{
	local bin

	need_uprobes
	spawn_postgres
	psql=(timeout 60 "$bin/psql" -XAtq -h "$PWD" -U test postgres)
	await "${psql[@]}" -c 'create table one (n int); create table two (n int)' 2>/dev/null
	$load
	watch_stalls "$bin/postgres:ExecuteTruncate"
}

has_locks()
{
	[ "$("${psql[@]}" -c "select count(*) from pg_locks where mode = 'ExclusiveLock' and
			      locktype = 'relation'")" = "$1" ]
}

# held_up_by QUERY: the victim needs table one, and a $holder of table two runs that query.
held_up_by()
{
	local lock='begin; lock table two in exclusive mode; select pg_backend_pid()'

	mkfifo go
	spawn "${psql[@]}" -c "$lock" -c '\! cat go' -c "$1; commit" >holder
	await has_locks 1
	spawn "${psql[@]}" -c 'begin; lock table one, two in exclusive mode; commit'
	await has_locks 3
	"${psql[@]}" -c '\! : >go' -c 'truncate one'
	holder=$(head -n 1 holder)
}

postgres_holder_sleeps()
{
	start_postgres
	held_up_by "select pg_sleep($stall_s)"
	explain
	verdict_is timer ".tid == $holder"
	says '.chain | length == 3'
}

postgres_holder_computes()
{
	start_postgres
	held_up_by "do \$\$ declare until timestamp = clock_timestamp() + '${stall}ms';
		    begin while clock_timestamp() < until loop end loop; end \$\$"
	explain
	verdict_is running ".tid == $holder"
	says '.chain | length == 3'
}

nginx_upstream()
{
	local nginx=/usr/sbin/nginx

	need_uprobes
	need "$nginx" curl
	start_peer
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log errors; events { }
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server {
				listen unix:$PWD/socket;
				location / { proxy_pass http://127.0.0.1:$(<port); }
			}
		}
	EOF
	spawn "$nginx" -p "$PWD" -e errors -c nginx.conf
	await test -S socket
	$load
	watch_stalls "$nginx:ngx_http_process_request/key=arg1/..$nginx:ngx_http_free_request"
	curl -sfo /dev/null --unix-socket socket http://localhost/
	explain
	verdict_is timer ".tid == $peer and .sender.tid == $peer"
}

# marked COMMAND...: explain what it does between its two marks, which wait for no disk.
marked()
{
	need "$1"
	mount_tmpfs memory 1M
	$load
	watch_stalls "$marks"
	(cd memory && "$@")
	explain
}

# java_monitor sleep|compute VERDICT
java_monitor()
{
	need javac
	cat >"$top_dir/Monitor.java" <<-EOF
		import java.nio.file.*;
		import java.util.concurrent.Semaphore;
		public class Monitor {
			public static void main(String[] args) throws Exception {
				Semaphore held = new Semaphore(0);
				new Thread(() -> { synchronized (args) {
					long end = System.nanoTime() + ${stall}000000L;
					held.release();
					try { if (args[0].equals("sleep")) Thread.sleep($stall); }
					catch (InterruptedException error) { }
					while (System.nanoTime() < end);
				} }, "culprit").start();
				held.acquire();
				Path mark = Files.createDirectory(Path.of("mark"));
				synchronized (args) { Files.delete(mark); }
			}
		}
	EOF
	[ -e "$top_dir/Monitor.class" ] || javac "$top_dir/Monitor.java"
	marked java -XX:-UsePerfData -cp "$top_dir" Monitor "$1"
	verdict_is "$2" '.comm == "culprit"'
}

node_child()
{
	marked node -e 'fs.mkdirSync("mark")
			child_process.execFileSync("sleep", [process.argv[1]])
			fs.rmdirSync("mark")' "$stall_s"
	verdict_is timer '.comm == "sleep"'
}

node_loops()
{
	marked node -e 'const end = Date.now() + +process.argv[1]
			fs.mkdirSync("mark")
			while (Date.now() < end);
			fs.rmdirSync("mark")' "$stall"
	verdict_is running '.comm == "node"'
}

# python CODE: it has a request(), and starts a culprit() in a thread that is called so.
python()
{
	marked /usr/bin/python3 -ISc "if True:
	import ctypes, mmap, os, socket, threading, time
	ready = threading.Event()
	def named():
		ctypes.CDLL(None).prctl(15, b'culprit')
		culprit()
	$1
	if 'culprit' in globals():
		threading.Thread(target=named).start()
		ready.wait()
	os.mkdir('mark')
	request()
	os.rmdir('mark')"
}

python_lock_and_socket()
{
	start_peer
	python "lock = threading.Lock()
	def culprit():
		with lock, socket.create_connection(('127.0.0.1', $(<port))) as peer:
			peer.send(b'?')
			ready.set()
			peer.recv(1)
	def request(): lock.acquire()"
	verdict_is timer ".tid == $peer"
	says '.chain[1].comm == "culprit"'
}

# A call through PyDLL keeps the interpreter's lock, for which the other waits with a time-out.
# If the lock came free just at one of those, nobody would wake the victim. So it does so halfway.
python_gil()
{
	python "import sys
	sys.setswitchinterval(($stall_s - 0.03) / 7.5)
	asked = threading.Event()
	def culprit():
		ready.set()
		asked.wait()
		ctypes.PyDLL(None).usleep(${stall}000)
		time.sleep(0.1)
	def request():
		asked.set()
		time.sleep(0.03)"
	verdict_is timer '.comm == "culprit"'
}

python_first_touch()
{
	python "kept = []
	def request():
		end = time.time() + $stall_s
		while time.time() < end and len(kept) < 64:
			kept.append(mmap.mmap(-1, 16 << 20, mmap.MAP_SHARED | mmap.MAP_POPULATE))"
	verdict_is fault '.comm == "python3"'
}

python_major_fault()
{
	mount_slow_disk disk
	need /usr/bin/python3
	head -c 1M /dev/urandom >disk/data
	spawn /usr/bin/python3 -ISc 'if True:
		import mmap, os
		fd = os.open("disk/data", os.O_RDONLY)
		os.fsync(fd)
		os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
		data = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
		os.mkfifo("go")
		open("go").close()
		os.mkdir("mark")
		data[0]
		os.rmdir("mark")'
	await test -p go
	$load
	watch_stalls "$marks"
	with_disk_hung cp /dev/null go
	explain
	verdict_is fault ".comm == \"python3\" and .device == \"$device\""
}

go_mutex()
{
	need_uprobes
	need go
	cat >mutex.go <<-EOF
		package main
		import ("sync"; "time")
		var lock sync.Mutex
		//go:noinline
		func compact(end time.Time) (n int) {
			for time.Now().Before(end) { for i := 0; i < 1e6; i++ { n += i } }
			return
		}
		//go:noinline
		func handle() { lock.Lock() }
		func main() {
			lock.Lock()
			end := time.Now().Add($stall * time.Millisecond)
			go func() { compact(end); lock.Unlock() }()
			handle()
		}
	EOF
	GOCACHE=$top_dir/go GOTOOLCHAIN=local CGO_ENABLED=0 go build mutex.go
	$load
	watch_stalls ./mutex:main.handle
	./mutex
	explain
	verdict_is unknown '.cause == "go-mutex"'
	link_has 0 main.handle
}

cxx_chain()
{
	build_chains
	marked "$chains" compute "$stall" 2
	verdict_is running '.comm == "culprit"'
	says '[.chain[].comm] == ["chains", "middle", "culprit"]'
	link_has 0 handle_request
	link_has 2 rebuild_index
}

cxx_convoy()
{
	build_chains
	marked "$chains" sleep "$stall" 1 20
	verdict_is timer '.comm == "culprit"'
	says '[.chain[].comm] == ["chains", "culprit"]'
}

cxx_flusher()
{
	build_chains
	marked "$chains" flush "$stall" 0
	verdict_is timer '.comm == "culprit"'
}

cxx_holder_throttled()
{
	build_chains
	make_cgroup cpu
	set_quota 8 100
	$load
	watch_stalls "$marks"
	"${enter[@]}" "$chains" compute "$stall" 1
	explain
	verdict_is throttled ".comm == \"culprit\" and (.cgroup | endswith(\"/${cgroup##*/}\"))"
}

cxx_deadlock()
{
	build_chains
	$load
	watch_stalls "$marks" --snapshot-after "${stall}ms"
	spawn "$chains" deadlock "$stall" 2
	explain
	verdict_is deadlock '.cycle | test("middle") and test("culprit")'
	link_has 0 handle_request
}

# twice CASE DESCRIPTION: verdicts/ pins each verdict, so two of these are enough for the core.
twice()
{
	local quiet=check_also

	[[ $1 != @(redis_sleeps|cxx_chain) ]] || quiet=check
	load=true
	$quiet "$1" "$2"
	load=saturate
	check_also "$1" "$2, beside a load"
}

twice redis_script "running: Redis runs a long script"
twice redis_sleeps "timer: Redis sleeps in a command"
twice redis_stopped "stopped: Redis gets SIGSTOP"
twice redis_frozen "stopped: Redis's cgroup is frozen"
twice redis_throttled "throttled: Redis runs out of its quota"
twice redis_neighbour "preempted: Redis has a neighbour, and a quota that it does not reach"
twice redis_syncs "disk: Redis syncs its log to a slow device"
twice postgres_holder_sleeps "timer: two locks away, a PostgreSQL session sleeps"
twice postgres_holder_computes "running: two locks away, a PostgreSQL session computes"
twice nginx_upstream "timer: nginx's upstream is slow"
twice "java_monitor sleep timer" "timer: the holder of a Java monitor sleeps"
twice "java_monitor compute running" "running: the holder of a Java monitor computes"
twice node_child "timer: Node waits for a child that sleeps"
twice node_loops "running: Node loops"
twice python_lock_and_socket "timer: the holder of a Python lock has a slow peer"
twice python_gil "timer: the holder of Python's global lock sleeps"
twice python_first_touch "fault: Python touches new memory"
twice python_major_fault "fault: Python reads a mapping from a slow device"
twice go_mutex "unknown: a goroutine is parked on a mutex"
twice cxx_chain "running: a chain of three C++ threads"
twice cxx_convoy "timer: twenty C++ threads queue behind one that sleeps"
twice cxx_flusher "timer: a C++ thread waits for the next turn of a periodic one"
twice cxx_holder_throttled "throttled: the holder of a C++ mutex runs out of its quota"
twice cxx_deadlock "deadlock: C++ threads each hold a mutex"
finish
