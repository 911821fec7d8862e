#!/bin/bash
# Flight recorder: names that last and travel
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

auto=(-e page-faults:u -c 1 --call-graph auto)

# name_code NAME: write the map of frames.c's generated code anew, in place.
name_code()
{
	echo "7780000 10 $1" >"$map"
}

# start_jit KIND [OPTION...]: it has been in its code by the time that this returns.
start_jit()
{
	echo ".text; .fill ${padding:-0} << 20, 1, 0x90" >more.s
	build_frames more.s -Wl,-z,noexecstack
	touch hold
	record "${auto[@]}" "${@:2}" -- ./frames "$1"
	await test -e up
	map=/tmp/perf-$(<up).map
	at_end "rm -f $map"
}

is_named()
{
	its_faults "${@:2}"
	grep -q ";$1@" got
}

# saved COUNT PATTERN: the cache has so many files of such paths.
saved()
{
	[ "$(find "$HOME/.debug" -path "$2" -name elf 2>/dev/null | wc -l)" = "$1" ]
}

names_come_first()
{
	local names

	padding=200 start_jit jit
	name_code first
	snap
	stop
	rm "$map"
	names=$(find "$HOME/.debug/jit" -type f -name 'perf-*' | sort | first 1)
	is "$names" -ot "$(find "$HOME/.debug" -path '*/frames/*' -name elf)" "what was saved first"
}

# written_anew KIND
written_anew()
{
	start_jit "$1"
	name_code first
	snap
	rm "$map"
	name_code second
	snap
	stop
	rm "$map"
	is_named second
}

dumped_after()
{
	start_jit jit
	name_code stale
	snap
	await saved 1 '*/jit/*'
	name_code dumped
	await grep -rq dumped "$HOME/.debug/jit"
	stop
	is_named dumped

	# The recorder is gone, so only a reader that knows of snapshots can tell.
	name_code latest
	reader=perf is_named latest
	touch -d '1 hour' "$map"
	reader=perf is_named dumped
}

dumped_only_after()
{
	start_jit memfd
	stop
	name_code dumped
	is_named dumped
}

# Code that is compiled later may lie where the sampled code did.
grown_after()
{
	start_jit jit
	name_code sampled
	stop
	echo '7780000 10 later' >>"$map"
	reader=perf is_named sampled
}

only_what_is_hit()
{
	start_jit jit --snapshot-keep 2
	name_code sampled
	awk 'BEGIN { for (i = 0; i < 50000; i++)
		printf "%x 40 other%d\n", 268435456 + i * 64, i }' >>"$map"
	for _ in 1 2 3 4 5; do
		snap
	done
	stop
	rm "$map"
	is "$(du -sk "$HOME/.debug/jit" | cut -f 1)" -lt 200 "KiB for six snapshots"
	count_is 2
	is_named sampled "${files[0]}"
}

# version N: a program of its own build id, of about a megabyte.
version()
{
	cc -O2 -pthread -Wl,--build-id=0x"$1$1$1$1$1$1$1$1" -o "frames$1" "$sources/frames.c"
	head -c 1M /dev/zero >>"frames$1"
}

quota()
{
	local n

	need_unwinder
	version 99
	perf buildid-cache -a frames99
	for n in 11 22 33 44 55 66; do
		cc -O2 -static -pthread "-Wl,--build-id=0x$n$n$n$n$n$n$n$n" -o "frames$n" \
			"$sources/frames.c"
		once -e page-faults:u -c 1 --snapshot-cache 3M -- "./frames$n"
		lacks "$log" 'Cannot save'
		saved 1 "*/frames$n/*" || fail "version $n was not saved"
	done
	saved 0 '*/frames11/*' || fail "the oldest is still there"
	saved 1 '*/frames99/*' || fail "the user's own entry was evicted"

	once -e page-faults:u -c 1 --snapshot-cache 100K -- ./frames11
	has "$log" 'Cannot save the symbols of .*frames11.*--snapshot-cache'
}

another_home()
{
	start_jit jit
	name_code sampled
	stop
	rm "$map"
	HOME=$PWD/elsewhere is_named sampled

	# samply would take a mapping that is executable for a library.
	script tid perf.data --show-mmap-events -G
	has "$out" ': rw-p .*/jit/perf-'
}

# debug_file DIRECTORY: that is below the program's.
debug_file()
{
	build_frames -g
	mkdir -p "$1"
	objcopy --only-keep-debug frames "$1/frames.debug"
	objcopy --strip-all --add-gnu-debuglink="$1/frames.debug" frames
	touch hold
	mkdir dir
	record -o dir/perf.data "${auto[@]}" -- ./frames library
	await test -e up
	await holds_some '*/frames.debug'
	rm frames "$1/frames.debug"
	stop
	is_named through_library dir/perf.data
}

# It is in the stack only, and never the sampled address.
archived_caller()
{
	local archive=${PERF_ARCHIVE:-$tests_dir/../../perf-archive.sh}

	need_tracepoints
	need bzip2
	[ -f "$archive" ] || skip "no perf archive"
	build_frames
	once -e syscalls:sys_enter_tgkill --call-graph auto -- ./frames signal
	rm frames
	PERF_BUILDID_DIR=$HOME/.debug bash "$archive"
	tar -tf perf.data.tar.bz2 >"$out"
	has "$out" '/frames/.*/elf'
}

# packed [OPTION...]: for the compiler
packed()
{
	need_root
	build_frames "$@"
	touch hold
	record -e page-faults -c 1 --call-graph auto -- ./frames library jit
	await test -e up
	map=/tmp/perf-$(<up).map
	name_code sampled
	stop
	ask pack
	is "$(<"$out")" = perf.data.tar.gz "the name"
	lacks "$case_dir/err" 'Not packed'

	rm -r frames "$map" "$HOME/.debug" perf.data perf.data.2*
	tar -xf perf.data.tar.gz
	export HOME=$PWD/perf-snapshot
	stack_is ';sampled@.*;through_library@frames;' perf-snapshot/perf.data
	ask info --json perf-snapshot/perf.data
	holds '.snapshot and .unsaved == []'
}

pack_refused()
{
	build_frames
	once -N "${auto[@]}" -- ./frames
	denied 'is the file that is being read' pack -o perf.data
	denied 'Cannot open missing' pack missing
	denied 'Cannot write no/where' pack -o no/where
	rm frames
	ask pack
	has "$case_dir/err" 'Not packed.*/frames$'
}

not_ascii()
{
	build_frames
	mkdir $'jos\xc3\xa9'
	mv frames $'jos\xc3\xa9'
	touch hold
	spawn $'jos\xc3\xa9/frames' hold library
	await test -e up
	record "${auto[@]}" -p "$pid"
	rm hold
	ends_with 0
	is_named through_library
}

# cache_named WORD...: that runs perf with the cache in "cache". Its command must see that too.
cache_named()
{
	build_frames
	"$@" record -S -q "${auto[@]}" --snapshot-exec 'perf snapshot info >info' ./frames
	[ ! -e "$HOME/.debug" ] || fail "the default cache was used"
	has info "Symbols not saved in $PWD/cache: none"
}

for_other_readers()
{
	local size offset length

	build_frames
	touch hold
	spawn ./frames hold library
	await test -e up
	record "${auto[@]}" -p "$pid"
	rm hold
	ends_with 0

	"$reader" report --header-only >"$out"
	lacks "$out" 'missing features.*BUILD_ID'
	"$reader" buildid-list >"$out"
	has "$out" "^[0-9a-f]{40} $PWD/frames\$"

	script time perf.data --show-mmap-events --ns -G
	has "$out" 'MMAP2.*/frames$'
	lacks "$out" ' 0\.000000000: .*MMAP2.*\]: r.xp /'

	# Perfetto takes nothing after the last feature.
	size=$(stat -Lc %s perf.data)
	read -r offset length < <(od -An -t u8 -j 112 -N 16 perf.data)
	is $((offset + length)) -lt "$size" "the end of the description"
}

check names_come_first "a JIT's names do not wait for the copy of a large binary"
check "written_anew jit" "a JIT's map that is written anew gives the new names"
check_also "written_anew memfd" "also for code in a memfd"
check_also dumped_after "so does one that is dumped just after the snapshot"
check_also dumped_only_after "also if there was none before"
check grown_after "what is added to a map later does not rename the samples"
check only_what_is_hit "only the names that are hit are saved"
check_also quota "the cache's quota evicts the oldest, and never the user's own"
check another_home "a JIT's names reach a reader with another cache"
check "debug_file ." "a debug file beside the program is saved with it"
check_also "debug_file .debug" "and one in .debug"
check_also archived_caller "perf archive has a program that is only a caller"
check_also packed "a pack resolves where none of the files is"
check_also "packed -Wl,--build-id=none" "also a program that has no build id"
check_also pack_refused "what cannot be packed is said"
check not_ascii "a program resolves whose path is not ASCII"
check "cache_named env PERF_BUILDID_DIR=cache perf" "PERF_BUILDID_DIR is honoured"
check_also "cache_named perf --buildid-dir cache" "and --buildid-dir"
check for_other_readers "the file has what hotspot and Perfetto need"
finish
