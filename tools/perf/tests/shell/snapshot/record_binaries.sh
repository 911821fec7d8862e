#!/bin/bash
# Flight recorder: whole and named stacks, wherever a binary keeps its tables and its names
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

auto=(-e page-faults:u -c 1 --call-graph auto)
through=';order@frames;.*;through_library@frames;next@frames;main@frames;'

# debug_frame HOW [OPTION...]
debug_frame()
{
	need objcopy
	build_frames -g -fno-asynchronous-unwind-tables -fno-unwind-tables "${@:2}"
	if [ "$1" = apart ]; then
		objcopy --only-keep-debug frames apart.debug
		objcopy -g --add-gnu-debuglink=apart.debug frames
	fi
	once "${auto[@]}" -- ./frames library
	stack_is "$through.*;_start@frames$"
}

no_sections()
{
	need perl
	build_frames
	perl -0777 -pi -e 'substr($_, 40, 8) = "\0" x 8; substr($_, 60, 4) = "\0" x 4' frames
	once "${auto[@]}" -- ./frames library depth=20
	stacks page-faults
	has stacks \
		'(;[^;]*@frames){22}.*;[^;]*qsort[^;]*@libc.*;__libc_start_main[^;]*;[^;]*@frames$'
}

optimised_after_linking()
{
	need llvm-bolt-16
	build_frames -Wl,--emit-relocs
	mv frames linked
	llvm-bolt-16 linked -o frames -reorder-blocks=reverse "$@" >/dev/null
	once "${auto[@]}" -- ./frames library
	stack_is "$through.*;_start@frames$"
}

expressions()
{
	build_frames
	once "${auto[@]}" -- ./frames assembly
	stack_is ';through_assembly@frames;next@frames;main@frames;.*;_start@frames$'
}

signal_stack()
{
	build_frames
	once "${auto[@]}" -- ./frames altstack
	stack_is ';handler@frames;.*@\[cut short\]$'
	program_holds frames '.lacks | any(.name == "signal-stack")'
}

# with_musl [OPTION...]: qsort() has several frames, and none has tables or a frame pointer.
with_musl()
{
	need_unwinder
	need musl-gcc
	musl-gcc -O2 -fomit-frame-pointer -Wl,--build-id -o frames "$sources/frames.c" "$@"
	once "${auto[@]}" -- ./frames depth=2 library
	stack_is ';order@frames(;[^;]*){2};through_library@frames;next@frames(;recurse@frames){3};'
	has got ';next@frames;main@frames;'
}

dwarf_with_lld()
{
	need ld.lld
	build_frames -fuse-ld=lld
	once -e page-faults:u -c 1 -m 8M --call-graph dwarf -- ./frames library
	reader=perf
	stack_is "$through"
}

# stripped_go [OPTION...]
stripped_go()
{
	need_uprobes
	need_unwinder
	need go
	cat >main.go <<-'EOF'
		package main

		import "time"

		//go:noinline
		func settle(ms int) int {
			time.Sleep(time.Duration(ms) * time.Millisecond)
			return ms
		}

		//go:noinline
		func fail() { defer func() { recover() }(); risky() }

		//go:noinline
		func risky() { panic(settle(0)) }

		func main() { fail(); settle(1); settle(600) }
	EOF
	GOCACHE=$subjects/go-cache GO111MODULE=off CGO_ENABLED=0 go build -ldflags '-s -w' "$@" \
		-o stripped main.go
	watch_once './stripped:main.settle>300ms' --snapshot-on './stripped:main.risky>300ms' \
		--snapshot-stalls -- ./stripped
	is "$(fired './stripped:main.risky>300ms')" = 0 "snapshots of a call that has panicked"
	incident 'stripped .* had been in main.settle'
	rm stripped
	stack_has time.Sleep main.settle main.main runtime.main
	reader=perf
	script ip,sym "$file"
	has "$out" ' main\.settle$'
}

check "debug_frame within" "a program may have its tables only in .debug_frame"
check_also "debug_frame within -gz" "compressed"
check_also "debug_frame apart" "or in its debug file"
check_also no_sections "it may have no section headers"
check_also optimised_after_linking "or have been rewritten after linking"
check expressions "hand-written tables may have any expression"
check signal_stack "a stack that ends at a signal's own says so"
check with_musl "a stack gets through musl, which has no tables"
check_also "with_musl -static" "also in a static program"
check_also dwarf_with_lld "DWARF stacks get through a program that lld has linked"
check stripped_go "stripped Go has names for its triggers and its stacks"
check_also "stripped_go -buildmode=pie" "also where it is position-independent"
finish
