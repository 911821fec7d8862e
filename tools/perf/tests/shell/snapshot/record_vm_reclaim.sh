#!/bin/bash
# Flight recorder: perf snapshot why, on a machine that is short of memory
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

# Each new page must be taken from the cache, which a file of holes has filled.
machine_reclaims()
{
	[ -n "${SNAPSHOT_GUEST:-}" ] || skip "it takes a machine to spare"
	need /usr/bin/python3 mkfs.ext4 losetup
	truncate -s 32M image
	mkfs.ext4 -q -b 4096 image
	mkdir disk
	mount -o loop image disk || skip "no loop device"
	at_end "umount -l $PWD/disk"
	truncate -s 16G disk/holes
	watch_stalls "$marks"
	/usr/bin/python3 -ISc "import ctypes, mmap, os, time
free = lambda: int(open('/proc/meminfo').read().split()[4])
fd = os.open('disk/holes', os.O_RDONLY)
pages = mmap.mmap(fd, 0, prot=mmap.PROT_READ)
at, before = 0, free() + 1
while free() < before:
	before = free(); pages[at:at + (32 << 20):4096]; at += 32 << 20
ctypes.CDLL(None).mkdir(b'', 0)
end = time.time() + $stall_s
while time.time() < end: pages[at]; at += 1 << 20
ctypes.CDLL(None).rmdir(b'')"
	explain
	verdict_is fault '.cause == "reclaim"'
}

check_also machine_reclaims "reclaim: every page that a thread faults in pushes another out"
finish
