# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# Making the host sick, for the flight recorder's tests. It is all undone with the case.
#
#   SNAPSHOT_GUEST        this is a machine to spare: file systems may be frozen
#   SNAPSHOT_FUSE_MODULE  a kernel module that may be loaded and unloaded

cures=()

cure()
{
	local i

	for ((i = ${#cures[@]} - 1; i >= 0; i--)); do
		eval "${cures[i]}" 2>/dev/null || true
	done
}

# at_end COMMAND: the last that was given runs first.
at_end()
{
	cures+=("$1")
	trap cure EXIT
}

need_guest()
{
	[ -n "${SNAPSHOT_GUEST:-}" ] || skip "it takes a machine to spare"
}

empty_cgroup()
{
	local pid

	while read -r pid; do
		kill -9 "$pid"
	done <"$1/cgroup.procs"
	rmdir "$1" 2>/dev/null
}

# make_cgroup CONTROLLER: make a $cgroup of either version, and $enter, the words to run in it.
make_cgroup()
{
	need_root
	cgroup_root=$(awk -v name="$1" '$3 == "cgroup" && "," $4 "," ~ "," name "," { v1 = $2 }
					$3 == "cgroup2" && !v2 { v2 = $2 }
					END { print v1 ? v1 : v2 }' /proc/mounts)
	cgroup=$cgroup_root$(sed -En "s/^[0-9]+:(.*,)?$1(,.*)?://p" /proc/self/cgroup)
	cgroup=${cgroup%/}/perf-test-$1.$BASHPID
	mkdir "$cgroup" || skip "no $1 cgroup"
	at_end "await empty_cgroup '$cgroup'"
	# shellcheck disable=SC2016 # for the inner shell to expand
	enter=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup")
}

# limit_memory SIZE: the same, with that limit, and with no swap to get round it.
limit_memory()
{
	make_cgroup memory
	if [ -e "$cgroup/memory.limit_in_bytes" ]; then
		echo "$1" >"$cgroup/memory.limit_in_bytes"
		echo 0 >"$cgroup/memory.swappiness"
	else
		echo "$1" >"$cgroup/memory.max" || skip "no memory cgroup"
		[ ! -e "$cgroup/memory.swap.max" ] || echo 0 >"$cgroup/memory.swap.max"
	fi
}

# set_quota MS PERIOD_MS: of CPU time, for a $cgroup of the cpu controller.
set_quota()
{
	if [ -e "$cgroup/cpu.cfs_quota_us" ]; then
		echo "${2}000" >"$cgroup/cpu.cfs_period_us"
		echo "${1}000" >"$cgroup/cpu.cfs_quota_us"
	else
		echo "${1}000 ${2}000" >"$cgroup/cpu.max" || skip "no CPU quotas"
	fi
}

oom_kills()
{
	{ cat "$cgroup/memory.oom_control" 2>/dev/null || cat "$cgroup/memory.events"; } |
		sed -n 's/^oom_kill //p'
}

# mount_tmpfs DIRECTORY SIZE
mount_tmpfs()
{
	need_root
	mkdir "$1"
	mount -t tmpfs -o "size=$2" none "$1"
	at_end "umount -l $PWD/$1"
}

# mount_ext4 DIRECTORY: one that fsfreeze can stop.
mount_ext4()
{
	need_guest
	need mkfs.ext4 fsfreeze
	mkdir "$1"
	truncate -s 64M "$1.img"
	mkfs.ext4 -q "$1.img"
	mount -o loop "$1.img" "$1"
	at_end "umount -l $PWD/$1"
	at_end "fsfreeze -u $PWD/$1"
}

# mount_fuse DIRECTORY: it shows DIRECTORY.real, and hangs while $fuse is stopped.
mount_fuse()
{
	need_root
	need bindfs
	[ -z "${SNAPSHOT_FUSE_MODULE:-}" ] || insmod "$SNAPSHOT_FUSE_MODULE" 2>/dev/null || true
	[ -c /dev/fuse ] || skip "no FUSE"
	mkdir "$1" "$1.real"
	spawn bindfs -f -o attr_timeout=0,entry_timeout=0 "$1.real" "$1"
	fuse=$pid
	at_end "umount -l $PWD/$1"
	at_end "kill -9 $fuse"
	await mountpoint -q "$1"
}

# helper NAME: the pid of that child of the recorder's.
helper()
{
	pgrep -x -P "$recorder" "$1"
}

# How many of the files that are held open match a pattern.
held()
{
	find "/proc/$(helper perf-files)/fd" -lname "$1" | wc -l
}

holds_some()
{
	send ping
	[ "$(held "$1")" != 0 ]
}

# Sets $in_all to what the ready line says that the recorder takes, in KiB.
read_in_all()
{
	in_all=$(sed -n 's/.*, \([0-9.]*[KMG]i\)B in all.*/\1/p' "$log" |
		numfmt --from=iec-i --to-unit=1024)
}

faults=(-e page-faults:u -c 1 -d)

# resolved [FILE]: "COMM SYMBOL" of each of the subject's own faults, into the file "got".
resolved()
{
	script comm,addr,ip,sym "$@"
	awk '$2 == "7770000" { print $1, $NF }' "$out" | sed 's/^:[0-9]*/:/' >got
}

tally_is()
{
	is "$(sort got | uniq -c | xargs)" = "$1" "names and symbols"
}
