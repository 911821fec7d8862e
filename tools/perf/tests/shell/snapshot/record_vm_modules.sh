#!/bin/bash
# Flight recorder: kernel modules that come and go
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "$0")/../lib/snapshot_sick.sh"

reloaded()
{
	local before after

	[ -n "${SNAPSHOT_SPARE_MODULE:-}" ] || skip "it takes a module to spare"
	need_tracepoints
	record -N -a "${numbered[@]}"
	"$subject" count=100

	# Each is seen, and the second takes the first one's place.
	insmod "$SNAPSHOT_SPARE_MODULE"
	snap
	before=$(awk 'NR == 1 { print $6 }' /proc/modules)
	rmmod "$SNAPSHOT_SPARE_MODULE"
	rmmod "$SNAPSHOT_FUSE_MODULE" 2>/dev/null || true
	insmod "$SNAPSHOT_FUSE_MODULE"
	after=$(awk 'NR == 1 { print $6 }' /proc/modules)
	note "a module at $before, and then another at $after"
	snap
	stop
	numbers perf.data
	is "$count" = 100 "events from before the modules"
	lacks "$log" 'were cut|no user symbols'
}

# After a reboot, the module's file may be gone, and the kernel's own symbols lack it.
module_saved()
{
	local module

	[ -n "${SNAPSHOT_SPARE_MODULE:-}" ] || skip "it takes a module to spare"
	need_tracepoints

	# The kernel's symbols are saved once, here without the module's.
	once -e cpu-clock -- "$subject" spin=1
	mkdir upper scratch
	mount -t overlay -o lowerdir=/lib,upperdir=upper,workdir=scratch none /lib
	at_end 'umount -l /lib'
	module=/lib/modules/$(uname -r)/kernel/minix.ko
	install -D "$SNAPSHOT_SPARE_MODULE" "$module"
	insmod "$module"
	truncate -s 1M image
	once -g -e block:block_bio_queue -- sh -c '! mount -t minix -o loop image /mnt'
	rmmod minix
	rm "$module"
	script ip,sym,dso
	has "$out" 'minix_fill_super .*minix'
}

# The recorder has read the kernel's functions, landmarks among them, before the module comes.
late_module_names()
{
	[ -n "${SNAPSHOT_SPARE_MODULE:-}" ] || skip "it takes a module to spare"
	need_tracepoints
	record -N -a -e block:block_bio_queue --call-graph auto
	snap
	insmod "$SNAPSHOT_SPARE_MODULE"
	at_end 'rmmod minix'
	truncate -s 1M image
	! mount -t minix -o loop image /mnt 2>/dev/null || fail "an empty image was mounted"
	snap
	stop
	rmmod minix
	perf snapshot timeline -o - >"$out"
	has "$out" minix_fill_super
}

check late_module_names "the functions of a module that is loaded later are in the file"
check module_saved "a module resolves once it is unloaded and its file is gone"
check reloaded "a module that takes another's place costs no earlier sample"
finish
