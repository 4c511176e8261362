# SPDX-License-Identifier: GPL-2.0-or-later
# The programs and libraries that the tests need beside the agent.
MODEL = $(call objects,qa/sim/*.c)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/*.c))
FUZZERS = $(patsubst qa/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard qa/fuzz/*.c))

.PHONY: test-programs bench-programs fuzzers
.SECONDARY:
test-programs: $(UNIT_TESTS) $(addprefix $(BUILD)/,histories cli-samples mock-fabric umad.so tripwire.so sieve.so slow.so jump.so)
fuzzers: $(FUZZERS)

# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
$(UNIT_TESTS:=.o): private OWN_FLAGS += -DCMOCKA_DISABLE_DEPRECATION_WARNINGS
$(UNIT_TESTS): %: %.o $(MODEL) $(MONITOR)
	$(LINK) -o $@ $^ $(MONITOR_LIBS) -lcmocka

$(BUILD)/histories: $(call objects,qa/sim/history/*.c) $(MODEL) $(MONITOR)
	$(LINK) -o $@ $^ $(MONITOR_LIBS)

$(BUILD)/cli-samples: $(BUILD)/qa/tools/samples.o $(filter-out %/main.o,$(CLI))
	$(LINK) -o $@ $^ -lpcp -lm

$(BUILD)/mock-fabric: $(BUILD)/qa/mock/fabric.o $(MODEL) $(MONITOR)
	$(LINK) -o $@ $^ $(MONITOR_LIBS)

# Never sanitized: they are loaded before a sanitizer's runtime.
vpath %.c qa/mock qa/bench
$(BUILD)/%.so: %.c $(BUILD)/flags
	$(CC) $(OWN_FLAGS) $(WARNINGS) -O2 -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

$(FUZZERS): $(BUILD)/fuzz-%: $(BUILD)/qa/fuzz/%.o $(MODEL) $(OS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(OS_LIBS)

bench-programs: $(addprefix $(BUILD)/,bench-sweep bench-bare bench-model tally.so)

$(BUILD)/bench-%: $(BUILD)/qa/bench/%.o $(MODEL) $(OS)
	$(LINK) -o $@ $^ $(OS_LIBS)
