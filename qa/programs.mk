# SPDX-License-Identifier: GPL-2.0-or-later
# The test programs that need no device.
MODEL = $(call objects,qa/sim/*.c)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/*.c))

.PHONY: test-programs
test-programs: $(UNIT_TESTS) $(BUILD)/histories

$(UNIT_TESTS): %: %.o $(MODEL) $(CORE)
	$(LINK) -o $@ $^ $(CORE_LIBS) -lcmocka

$(BUILD)/histories: $(call objects,qa/sim/history/*.c) $(MODEL) $(CORE)
	$(LINK) -o $@ $^ $(CORE_LIBS)
