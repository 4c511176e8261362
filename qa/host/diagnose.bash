# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the tests of pmdaib --diagnose share.

# diagnoses STATUS [OPTION...]: leaves the report in $REPORT, and its MADs in $LAB/mads, as sieve.c
# writes them. No run may send anything but Gets, or show a key: those of the tests hold "5ec2e7".
diagnoses() {
	local status=0

	install -m 666 /dev/null "$LAB/mads"
	REPORT=$(cd "$LAB" && SIEVE_LOG=$LAB/mads LD_PRELOAD="$BUILD/sieve.so ${AGENT_PRELOAD:-$SHIM}" \
		pmdaib --diagnose "${@:2}" 2>&1) || status=$?
	same "$status" "$1" "the exit status after: $REPORT" || return
	same "$(sent '^.. 01 ')" "$(sent .)" 'Gets among the MADs' || return
	[[ ${REPORT,,} != *5ec2e7* && $REPORT != *$((0x5ec2e7))* ]] || fail "a key is in: $REPORT"
}

# sent PATTERN: how many MADs of the last run match.
sent() { grep -cE "$1" "$LAB/mads" || true; }

# says RESULT PATTERN: the report has such a line.
says() { grep -qE "^$1 +$2" <<<"$REPORT" || fail "no \"$1 $2\" in:" "$REPORT"; }

# faults CHECK...: these are all that fail, in order.
faults() { same "$(sed -n 's/: .*//; s/^FAILS *//p' <<<"$REPORT" | paste -sd ,)" "$(IFS=, && echo "$*")" "$REPORT"; }
