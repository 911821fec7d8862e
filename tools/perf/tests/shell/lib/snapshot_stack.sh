# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of whole stacks and of their names share.

# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "${BASH_SOURCE[0]}")/snapshot_stall.sh"
# shellcheck source=../lib/snapshot_command.sh
. "$(dirname "${BASH_SOURCE[0]}")/snapshot_command.sh"

need_unwinder()
{
	need_feature dwarf
	need jq
	need_known_machine
}

# stacks EVENT [FILE]: the file "stacks" gets a line for each such sample with a user stack, as
# the unpatched perf has it: "COMM PID;FUNCTION@FILE;...", the innermost first.
stacks()
{
	script comm,pid,event,ip,sym,dso "${2:-perf.data}" --no-inline
	awk -v event=" $1[^ ]*: *\$" '
		function flush() { if (frames) print head frames; frames = ""; head = "" }
		!/^\t/ { flush() }
		$0 ~ event { head = $1 " " $(NF - 1) }
		head && /^\t/ && $1 !~ /^ffff............$/ {
			name = $0; sub(/^[ \t]*[0-9a-f]+ /, "", name); sub(/ \([^(]*$/, "", name)
			file = $0; sub(/.*[(\/]/, "", file); sub(/\)$/, "", file)
			frames = frames ";" name "@" file
		}
		END { flush() }' "$out" >stacks
}

# Where a main thread, any other and a goroutine begin. Debian's programs have few symbols.
outermost=';__libc_start_main[^;]*;[^;]*$|@libc\.so[^;]*;[^;]*@libc\.so[^;]*$|@ld-linux[^;]*$'
outermost+='|;runtime\.(goexit|mstart|rt0_go|clone)[^;]*$'

# whole_share PATTERN PERCENT: of the stacks that match, so many reach the outermost frame.
whole_share()
{
	local all whole

	all=$(grep -cE "$1" stacks) || fail "no stack matches '$1'"
	whole=$(grep -E "$1" stacks | grep -cE "$outermost" || true)
	note "$whole of $all stacks are whole"
	[ $((100 * whole)) -ge $(($2 * all)) ] ||
		fail "$whole of $all, as: $(grep -E "$1" stacks | grep -vE "$outermost" |
					    sed -E 's/.*(;[^;]*;[^;]*;[^;]*)$/\1/' |
					    sort | uniq -c | sort -rn | first 8)"
}

# enough PATTERN COUNT [EVENT]: a snapshot has so many stacks that match.
enough()
{
	snap
	stacks "${3:-cpu-clock}"
	[ "$(grep -cE "$1" stacks)" -ge "$2" ] || { nap 1; false; }
}

# build_frames [OPTION...]: as a distribution builds, with no frame pointers.
build_frames()
{
	need_unwinder
	need cc
	cc -O2 -fomit-frame-pointer -pthread -Wl,--build-id -o frames "$sources/frames.c" "$@"
}

# The page faults of frames.c, and no others.
its_faults()
{
	stacks page-faults "$@"
	grep -E '^[^;]*;fault@' stacks >got || fail "no stack of the fault in: $(head -n 3 stacks)"
}

# stack_is PATTERN: there is one such fault, and its stack matches.
stack_is()
{
	its_faults "${@:2}"
	is "$(wc -l <got)" = 1 "faults"
	has got "$1"
}

# program_holds COMM FILTER: that is true of what info says of that program.
program_holds()
{
	ask info -f --json
	holds ".programs[] | select(.comm == \"$1\") | $2"
}
