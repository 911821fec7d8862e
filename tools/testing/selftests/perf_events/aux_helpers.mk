# SPDX-License-Identifier: GPL-2.0
# The programs that make and check trace for perf's AUX tests. They are built
# only for x86-64, and only where libipt is installed. Include after lib.mk.

AUX_PROBE := $(CC) -include intel-pt.h -dM -E -x c /dev/null 2>/dev/null

ifneq ($(shell $(AUX_PROBE) | grep -w __x86_64__),)
AUX_HELPERS := $(addprefix $(OUTPUT)/,aux_stepper aux_workload aux_ipt_decode)
TEST_GEN_FILES += $(AUX_HELPERS)
LOCAL_HDRS += aux_elf.h aux_steps.h

all: $(AUX_HELPERS)
$(AUX_HELPERS): aux_elf.h aux_steps.h
$(OUTPUT)/aux_workload: aux_encode.c aux_traced.c
$(OUTPUT)/aux_workload: CFLAGS += -O1 -fno-inline -fno-pie -no-pie
$(OUTPUT)/aux_workload: LDLIBS += -lpthread
$(OUTPUT)/aux_workload $(OUTPUT)/aux_ipt_decode: LDLIBS += -lipt

# Stepping is slow under emulation, so do it here if the programs can run here.
# If they cannot, the tests do it.
ifeq ($(CROSS_COMPILE),)
EXTRA_CLEAN += $(OUTPUT)/aux_workload.steps

all: $(OUTPUT)/aux_workload.steps
$(OUTPUT)/aux_workload.steps: $(OUTPUT)/aux_stepper $(OUTPUT)/aux_workload
	$(call msg,STEP,,$@)
	$(Q)$< traced $(OUTPUT)/aux_workload -n 12 >$@ || $(RM) $@
endif
endif
