# SPDX-License-Identifier: GPL-2.0
# The programs that the tests record. alpha and beta differ only in the names of
# their functions, which are at the same addresses, so a mix-up gives a wrong name.

OUTPUT ?= .
CFLAGS := -O1 -g -Wall -fno-omit-frame-pointer -fno-optimize-sibling-calls -Wl,--build-id

all: $(addprefix $(OUTPUT)/,alpha beta libgamma.so libdelta.so crowd)

$(OUTPUT)/crowd: crowd.c Makefile
	@mkdir -p $(OUTPUT)
	$(CC) -O2 -Wall -o $@ $< -pthread

$(OUTPUT)/lib%.so: subject.c Makefile
	@mkdir -p $(OUTPUT)
	$(CC) $(CFLAGS) -DNAME=$* -shared -fPIC -o $@ $<

$(OUTPUT)/%: subject.c Makefile
	@mkdir -p $(OUTPUT)
	$(CC) $(CFLAGS) -DNAME=$* -no-pie -o $@ $< -pthread -ldl
