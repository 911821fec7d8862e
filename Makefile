# SPDX-License-Identifier: GPL-2.0
# The front door. The work is done in scripts/.

PREFIX ?= /usr/local
KERNEL ?= $(if $(filter-out 0,$(ICOUNT)),fast,debug)

# CMD is the user's text: pass it on without letting make expand it.
unexport CMD
vm: export VM_COMMAND := $(value CMD)
export BASE KERNEL_SRC ICOUNT DESTDIR

.NOTPARALLEL:
.PHONY: help demo demo-aux demo-panic test test-wide test-full test-pt perf perf-base kernel selftests vm tree save check \
	series lint bench install deb clean

help:		## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: perf	## build perf, record on the running kernel, report, and explain a stall
	@scripts/demo/record

demo-aux: perf kernel selftests	## the same with Intel PT, from the test trace unit in the VM
	@scripts/deps vm
	@scripts/demo/intel-pt

demo-panic: perf kernel	## panic the VM, boot it again, and ask what has killed it
	@scripts/deps vm
	@scripts/demo/panic

test: perf perf-base kernel selftests	## build all, and test each feature (SUITES= picks other suites)
	@scripts/deps vm test i386 programs systemd
	@scripts/test/run $(SUITES)

test-wide: perf perf-base kernel selftests	## the further cases, kernels and packages that CI tests
	@scripts/deps vm test i386 programs systemd
	@scripts/test/fetch-promtool
	@scripts/test/run wide

test-full: perf perf-base kernel selftests	## both, and the suites that take hours
	@scripts/deps vm test i386 programs systemd
	@scripts/test/fetch-promtool
	@scripts/test/run all

test-pt:	## check the trace in snapshots on this machine's own Intel PT and BTS, if it has any
	@scripts/test/intel-pt

perf: tree	## build/perf
	@scripts/deps perf
	@scripts/build/perf

perf-base: tree	## build/perf-base: perf without the series
	@scripts/deps perf
	@scripts/build/perf base

kernel: tree	## the test kernel (KERNEL=debug, small, fast, base, kasan, rt or up)
	@scripts/deps perf kernel
	@$(if $(filter debian-%,$(KERNEL)),true,scripts/build/kernel $(KERNEL))

selftests: tree	## the kselftests
	@scripts/deps perf kernel selftests
	@scripts/build/selftests

vm: perf kernel	## run CMD='...', or a shell, on the test kernel (ICOUNT=1 counts instructions)
	@scripts/deps vm
	@KERNEL=$(KERNEL) scripts/vm/run "$$VM_COMMAND"

tree:		## build/src: the base (Debian's 7.3, BASE=6.12 or KERNEL_SRC=) with the series applied
	@scripts/deps tree
	@scripts/series/tree sync

save:		## store edits made in build/src in patches/ (PATCH= and FILES= say where and which)
	@scripts/series/tree save "$(PATCH)" $(FILES)

check: tree	## fail if build/src and the repository differ
	@scripts/series/tree check

series: tree	## build/series/: the mails, for git am
	@scripts/deps series
	@scripts/series/mails

lint: series	## checkpatch, sparse, W=1, shellcheck, other compilers (CHECKS= picks some)
	@scripts/deps perf kernel lint i386
	@scripts/lint/run $(CHECKS)

bench: perf perf-base	## measure against upstream perf and ftrace (BENCHES= picks some)
	@bench/run $(BENCHES)

install: tree	## perf with JSON events, Python, man pages and the unit, under PREFIX=
	@scripts/deps perf full
	@scripts/build/perf install "$(PREFIX)"

deb: tree	## build/perf-snapshot_*.deb: the same, to live beside linux-perf (ARCH=arm64)
	@scripts/deps perf full deb $(filter arm64,$(ARCH))
	@packaging/build-deb

clean:		## remove build/; the download and ccache stay
	rm -rf build
