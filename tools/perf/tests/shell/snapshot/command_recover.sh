#!/bin/bash
# perf snapshot recover: what a panic has left in memory, whole and damaged
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and perl has its own variables.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

# That file is never made anew: each later perf must read what that version wrote.
unpack()
{
	need_feature libtraceevent
	need_feature zstd
	need perl
	gzip -d <"$tests_dir/snapshot/image1.gz" >image
}

# edit PERL: print the image, after that has changed $_. @rings has where each one's data is.
edit()
{
	perl -e 'local $/; $_ = <STDIN>; srand(1);
		my ($address, $size, $slots, $notes) = unpack("x24 Q4", $_);
		my @rings;
		for (my $at = $slots; unpack("x$at x24 Q", $_); $at += 48) {
			my ($offset, $bytes) = unpack("x$at x24 Q2", $_);
			push(@rings, [$offset + 4096, $bytes]);
		}
		'"$1"'; print' <image
}

explains_the_oops()
{
	ask why --json "$1"
	holds '.verdict.kind == "kernel"' '.verdict.cause == "oops"' '.verdict.comm == "guilty"' \
	      '.kernel.function == "lkdtm_EXCEPTION"' '.kernel.cpu == 1' '.kernel.fatal' \
	      '.kernel.panic == "Fatal exception"' '.kernel.cpus | length == 2'
}

kept()
{
	unpack
	ask recover image
	has "$case_dir/err" '^kernel: the kernel panicked after an oops on CPU 1'
	has "$out" '^perf.crash.[0-9]{16}$'
	mv "$(<"$out")" perf.data
	explains_the_oops perf.data
	ask info --json
	holds '.cause == "recovery"' '.incident.kind == "panic"' 'all(.losses[]; .expected)'
	numbers perf.data -G
	is "$first-$last" = 1-500 "the numbered events"
	script comm,ip,dso
	has "$out" '/alpha\)$'
}

# A filter has left out the first page that is all zeroes.
in_vmcore()
{
	unpack
	edit 'my $hole = index($_, "\0" x 8192) + 4095 & ~4095;
	      my $head = pack("a16 S2 L Q3 L S6", "\x7fELF\2\1\1", 4, 62, 1,
			      0, 64, 0, 0, 64, 56, 2);
	      $head .= pack("L2 Q6", 1, 7, 4096, 0, $address, $hole, $hole + 4096, 0);
	      $head .= pack("L2 Q6", 1, 7, 4096 + $hole, 0, $address + $hole + 4096,
			    ($size - $hole - 4096) x 2, 0);
	      substr($_, $hole, 4096) = "";
	      $_ = pack("a4096", $head) . $_' >vmcore
	ask recover vmcore -o perf.data
	explains_the_oops perf.data
}

no_image()
{
	unpack
	edit '$_ = pack("L*", map { rand(2**32) } 1 .. 2**20)' >noise
	denied 'no recording in noise' recover noise
	ask recover --if-any noise
	edit 'vec($_, 40 * 8, 1) ^= 1' >header
	denied 'too damaged' recover header
	edit 'vec($_, ($notes + 40) * 8, 1) ^= 1' >notes
	denied 'too damaged' recover --if-any notes
	echo 'KDUMP   ' >compressed
	denied 'makedumpfile -E' recover compressed
	denied 'not its input' recover image -o image
	denied 'Cannot open absent' recover absent
	is "$(echo perf.*)" = 'perf.*' "what was written"
}

# spoilt PERL: that is done to cache lines of each ring, at $at. $other is another line.
spoilt()
{
	unpack
	edit 'for my $ring (@rings) { for my $try (1 .. $$ring[1] / 2048) {
		my ($at, $other) = map { $$ring[0] + 64 * int(rand($$ring[1] / 64)) } 1, 2;
		'"$1"' } }' >spoilt
	ask recover spoilt -o perf.data
	lacks "$case_dir/err" 'crashed|timed out'
	ask info --json
	holds 'any(.losses[]; .name == "damage")'
	"$reader" script -f -i perf.data -F time >"$out"
	has "$out" '[0-9]:'
}

flipped()	{ spoilt 'for my $bit (1 .. 8) { vec($_, $at * 8 + rand(512), 1) ^= 1 }'; }
stale()		{ spoilt 'substr($_, $at, 64) = substr($_, $other, 64)'; }

no_region()
{
	need_root
	! grep -q 'reserve_mem=[^ ]*:perf' /proc/cmdline || skip "this machine has a region"
	refused 'CONFIG_PERF_PERSIST|reserve_mem=128M:2M:perf' -S -a --snapshot-persist -- true
	denied 'CONFIG_PERF_PERSIST|reserve_mem=128M:2M:perf' recover
	ask recover --if-any
	once -a --snapshot-persist=auto -- true
	lacks "$log" 'persist|reserved'
}

check kept "the kept image gives its records and its verdict"
check in_vmcore "so does a filtered vmcore that has it"
check no_image "garbage is refused, and nothing is written"
check flipped "flipped bits are a stated loss"
check stale "so are old cache lines"
check no_region "without a region, the error says what it takes, and 'auto' is silent"
finish
