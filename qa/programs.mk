# SPDX-License-Identifier: GPL-2.0-or-later
# The programs and libraries that the tests need beside the agent.
MODEL = $(call objects,qa/sim/*.c)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/*.c))
FUZZERS = $(patsubst qa/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard qa/fuzz/*.c))

.PHONY: test-programs bench-programs kernel-programs fuzzers
.SECONDARY:
test-programs: $(UNIT_TESTS) $(addprefix $(BUILD)/,histories cli-samples cli-given mock-fabric umad.so diags.so tripwire.so sieve.so slow.so jump.so)
fuzzers: $(FUZZERS)

# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
$(UNIT_TESTS:=.o): private OWN_FLAGS += -DCMOCKA_DISABLE_DEPRECATION_WARNINGS
$(BUILD)/qa/unit/cut_writes.o: private OWN_FLAGS += -DSAMPLES='"$(CURDIR)/qa/formats"'
$(BUILD)/qa/unit/cut_writes: private MONITOR_LIBS += -lpcp -Wl,--wrap=write,--wrap=pwrite,--wrap=fsync
$(BUILD)/qa/unit/cut_writes: $(call objects,$(addprefix src/os/,threads/agent.c files/quarantine.c files/*_file.c) src/pcp/id_*.c)
$(BUILD)/qa/unit/lock: $(call objects,$(addprefix src/os/,threads/agent.c files/quarantine.c files/*_file.c))
$(BUILD)/qa/unit/attempt: $(call objects,src/cli/attempt.c src/cli/message.c)
$(UNIT_TESTS): %: %.o $(MODEL) $(MONITOR) $(call objects,src/cli/model/*.c)
	$(LINK) -o $@ $^ $(MONITOR_LIBS) -lcmocka

$(BUILD)/histories: $(call objects,qa/sim/history/*.c src/cli/model/*.c) $(MODEL) $(MONITOR)
	$(LINK) -o $@ $^ $(MONITOR_LIBS)

$(BUILD)/cli-samples: $(BUILD)/qa/tools/samples.o $(filter-out %/main.o,$(CLI))
	$(LINK) -o $@ $^ -lpcp -lcsv -lm

$(BUILD)/cli-given: $(BUILD)/qa/tools/given_snapshot.o $(filter-out %/take.o,$(CLI))
	$(LINK) -o $@ $^ -lpcp -lcsv -lm

$(BUILD)/mock-fabric: $(call objects,qa/mock/fabric.c qa/mock/nvidia.c) $(MODEL) $(MONITOR)
	$(LINK) -o $@ $^ $(MONITOR_LIBS)

# Never sanitized: they are loaded before a sanitizer's runtime.
vpath %.c qa/mock qa/bench
$(BUILD)/%.so: %.c $(BUILD)/flags
	$(CC) $(OWN_FLAGS) $(WARNINGS) -O2 -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

$(FUZZERS): $(BUILD)/fuzz-%: $(BUILD)/qa/fuzz/%.o $(MODEL) $(OS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(OS_LIBS)

kernel-programs: $(BUILD)/vhca/relay $(BUILD)/vhca/vhca.ko

$(BUILD)/vhca/relay: $(BUILD)/qa/kernel/vhca/relay.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

# Debian's top Makefile includes the common one by its installed path, so that one is named here.
# Our own flags and variables are not for the kernel's build.
HEADERS = $(CURDIR)/build/tools/linux-headers-amd64/usr/src/linux-headers-
RELEASE = $(patsubst vmlinuz-%-amd64,%,$(notdir $(wildcard build/tools/linux-image-amd64/boot/vmlinuz-*)))
$(BUILD)/vhca/vhca.ko: qa/kernel/vhca/vhca.c qa/kernel/vhca/vhca.h
	@test -d $(HEADERS)$(RELEASE)-amd64 || { echo "make: no headers match the guest's kernel;" \
		"delete build/tools/linux-*, and run make check-kernel" >&2; exit 1; }
	mkdir -p $(@D) && cp $^ $(@D)
	printf 'obj-m := vhca.o\nccflags-y := -Werror\n' >$(@D)/Kbuild
	env -i PATH="$$PATH" make -s -C $(HEADERS)$(RELEASE)-amd64 -f $(HEADERS)$(RELEASE)-common/Makefile \
		M=$(abspath $(@D)) modules

bench-programs: $(addprefix $(BUILD)/,bench-sweep bench-bare bench-model bench-roots tally.so delay.so)
$(BUILD)/tally.so: qa/bench/tally.h

$(BUILD)/bench-%: $(BUILD)/qa/bench/%.o $(MODEL) $(OS)
	$(LINK) -o $@ $^ $(OS_LIBS)
