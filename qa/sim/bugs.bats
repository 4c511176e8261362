#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Proof that the seeded histories can fail: each deliberate bug is caught.

bats_require_minimum_version 1.5.0

load ../fabric/helpers

# with_bug FILE OLD NEW [SEED]: runs the histories, or that one, on a monitor in which OLD is replaced.
with_bug() {
	local copy=$BATS_FILE_TMPDIR/tree text

	! is_sanitized || skip "the plain build runs the deliberate bugs"
	if [ ! -d "$copy" ]; then
		mkdir "$copy"
		cp -r "$ROOT"/{Makefile,install.mk,include,src,qa} "$copy"
	fi
	text=$(<"$ROOT/$1")
	[[ $text == *"$2"* ]]
	printf '%s\n' "${text/"$2"/"$3"}" >"$copy/$1"
	env -u MAKEFLAGS make -s -C "$copy" BUILD=build CFLAGS='-O1 -w' build/histories
	cp "$ROOT/$1" "$copy/$1"
	run -1 "$copy/build/histories" "${4:-1}" $((${4:-0} ? 1 : 2000))
	echo "$output"
}

@test "caught: zeroing the last reading on a Set's reply" {
	with_bug src/jobs/poll/read_ports.c '	ask_counters(worker, worker->attribute, got_counters);
}' '	struct bank *bank = staged_bank(worker->task, worker->attribute);
	BITS_FOREACH(i, error ? 0 : bank->clearing)
		bank->tally[i].last = 0;
	ask_counters(worker, worker->attribute, got_counters);
}'
	[[ $output == *"above the truth"* ]]
}

@test "caught: skipping the identity check" {
	with_bug src/jobs/poll/visit.c '} else if (!right) {' '} else if (false) {'
	[[ $output == *"above the truth"* ]]
}

@test "caught: accepting a late reply" {
	with_bug src/mad/engine.c 'request->tid == tid && ' ''
	[[ $output == *"the truth"* || $output == *"in flight"* ]]
}

@test "caught: retrying a Set" {
	with_bug src/mad/engine.c 'request->tries = 1;' ';'
	[[ $output == *"with no Get since the last one"* ]]
}

@test "caught: resetting a narrow twin" {
	with_bug src/jobs/poll/reset.c '	task->set_sent = true;' \
		'	task->set_sent = true;
	set.clear |= worker->attribute == ATTR_PORT_COUNTERS ? 0xf000 : 0;'
	[[ $output == *"has a 64-bit twin"* ]]
}

@test "caught: counting the drops of a host that reboots" {
	with_bug src/judge/evidence/drops.c 'if (since < evidence->excused_until &&' 'if (false &&'
	[[ $output == *"a false alarm: flapping"* ]]
}

@test "caught: closing a finding for want of evidence" {
	with_bug src/judge/lifecycle.c 'verdict == SOUND) {' 'verdict != SICK) {'
	# A node's finding that closes too soon also stops standing for those of its links.
	[[ $output == *"a missed fault"*"has closed"* || $output == *"a false alarm: down"* ]]
}

@test "caught: taking a link that was not read for sound" {
	with_bug src/judge/evidence/ends.c ' && !link->end[i].counted)' ' && false)'
	[[ $output == *"counts as judged, but was not read"* ]]
}

@test "caught: a vendor Get with the bit that clears counters" {
	with_bug src/mad/register.c 'WORD_0(0x16)' 'WORD_0(0x16) | 0x80000000'
	[[ $output == *"a stray bit: byte 40 is 0x80"* ]]
}

@test "caught: keeping vendor data without the identity check" {
	with_bug src/jobs/vendor/inquiry.c ' || !shows_target(inquiry, data)' ''
	[[ $output == *"is not its own"* ]]
}

@test "caught: claiming the time in which a link was down with no finding" {
	with_bug src/judge/evidence/coverage.c 'if (is_overdue ||' 'if (false ||' 27490
	[[ $output == *"falsely healthy"* ]]
}

@test "caught: dating a node's return before that of its links" {
	with_bug src/judge/rules/node_rules.c 'usec_max(back_since, seen->up_at)' back_since 21482
	[[ $output == *"falsely healthy"* ]]
}

@test "caught: calling links sound before the subnet manager has been heard" {
	with_bug src/judge/standing.c 'if (judge->awaits_manager)' 'if (false)' 9474
	[[ $output == *"falsely healthy"*"no subnet manager"* ]]
}
