# SPDX-License-Identifier: GPL-2.0-or-later
# The test programs that need no device.
MODEL = $(filter-out %/history.o %/main.o,$(call objects,qa/sim/*.c))
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard qa/unit/*.c))

.PHONY: test-programs
test-programs: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(MODEL) $(CORE)
	$(LINK) -o $@ $^ $(CORE_LIBS) -lcmocka
