#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Seeded histories on the modelled fabric.

bats_require_minimum_version 1.5.0

load ../fabric/helpers

@test "3,000 histories keep every promise, or 600 under a sanitizer" {
	local count=3000

	! is_sanitized || count=600
	run -0 "$BUILD/histories" 1 $count
	[ "$output" = "$count histories, 0 with a violation" ]
}

@test "a link that comes into sight as its switch boots is blamed for nothing" {
	local seed

	for seed in 137016 1016392 1052532 1069044; do
		"$BUILD/histories" $seed 1
	done
}

@test "replacements and shards give no false finding, and no false \"healthy\"" {
	local seed

	for seed in 3850 5186 5802 6410 7290 9474 21410 21482 22490 26138 27490 27810 6011396 6011498 \
		5008250 6004546 7002866 7004560 7005090 7006074 7014258 7016586 \
		4011336 6002586 6003858 7030474 7107514 7109146 7112986 7117922 7124250 7147314 7149106 \
		7155530 7159122 7160010 7200842 7202794 7315514 7327354 7347970 7444778 \
		7445858 7457970 8002658 8008791 8030538 9057882 9115704 10005434 10016514 10037472 \
		11025704 11051632 12021275 12147290 12162834 12169822 12198650; do
		"$BUILD/histories" $seed 1
	done
}

@test "evidence that is old, late or another shard's blames nothing" {
	local seed

	for seed in 1029777 7120538 10001803 10022634 11012426 11038667 11071300 12052984 12058705 \
		12155466 12173632 14012056 15014010 15014874 15031114 15039962 15048474 15107962 \
		15150576 15160344 15189722 16002218 17014941 18010442 18072522 18138634 \
		18139736 19044746 19046820 19104602 19137674 15124046 20008666 20030059 \
		20079402 20098842 20116122 20184730; do
		"$BUILD/histories" $seed 1
	done
}

@test "a history replays the same way each time" {
	"$BUILD/histories" 7 >"$BATS_TEST_TMPDIR/first"
	"$BUILD/histories" 7 | cmp - "$BATS_TEST_TMPDIR/first"
	grep -q ' reply class 04 ' "$BATS_TEST_TMPDIR/first"
}
