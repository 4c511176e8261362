# SPDX-License-Identifier: GPL-2.0-or-later
# "plan FILE" through pmcd, with ibnetdiscover's output as the plan. qa/unit/planned.c has the rules.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

@test "faults from before the agent started are findings, until the plan is edited to agree" {
	lab_init
	fabric 2 2 3
	ib ibnetdiscover >"$LAB/plan"
	sim 'Unlink "leaf1"[5]' 'Unlink "leaf1"[3]' 'Unlink "leaf0"[3]' 'Unlink "leaf1"[2]' \
		'Link "leaf0"[3] "host4"[1]' 'Link "leaf1"[2] "host2"[1]'
	discover 'interval 500ms' "plan $LAB/plan"
	eventually has_count finding.severity 3
	run pcp-infiniband --json
	same "$status" 1
	same "$(json 'sorted((f["cause"], f["severity"]) for f in r["findings"])' <<<"$output")" \
		"[('missing', 'critical'), ('missing', 'warning'), ('miswired', 'critical')]"
	says '4 of 10 links sick'
	says 'expected spine1:2, found no link'
	says 'is in the plan, but is off, or its cable at leaf1:3 is out'
	says 'swapped with'
	fits
	same "$(pcp-infiniband port LEAF1:5 -s 1 --json | json 'r["verdict"]')" critical
	same "$(pcp-infiniband node HOST5 -s 1 --json | json 'r["name"], r["verdict"]')" "('host5', 'warning')"
	says 'Verdict warning, missing: host5' node host5
	says '(own), since' --hosts host4
	says 'Verdict critical, missing: expected spine1:2' node spine1
	says 'to silence that, ack host5' ack leaf1:3
	run -0 pcp-infiniband ack HOST5 LEAF1:5::MISSING
	same "$(instances ack.since | sort | xargs)" 'host5 leaf1:5::missing'
	ib ibnetdiscover >"$LAB/plan.new"
	mv "$LAB/plan.new" "$LAB/plan"
	eventually finds 0
}

@test "a host's second cable that was never up makes the host sick in every view" {
	lab_init
	fabric 2 2 3 --cable host3:2 leaf0:6 4xHDR
	ib ibnetdiscover >"$LAB/plan"
	sim 'Unlink "host3"[2]'
	discover 'interval 500ms' "plan $LAB/plan"
	eventually finds 1 'missing leaf0:6'
	finds 1 'missing leaf0:6' -- --hosts host3
	says '1 of 2 links sick' --hosts host3
	says 'missing: leaf0:6' events --hosts host3
	same "$(pcp-infiniband node host3,leaf0 -s 1 | grep -c '^Verdict *critical')" 2
	eventually finds 0 -- --hosts host4
}

@test "a plan that matches nothing is a named doubt for any hosts, and no link is counted for it" {
	start_sound
	printf '%s\n' StartDevice,StartPort,EndDevice,EndPort other,1,another,1 >"$LAB/plan"
	echo "plan $LAB/plan" >>"$CONFIG"
	eventually says 'matches no port'
	becomes health.unjudged '' 0
	log_start
	stop logger
	cp "$LAB/archive.0" "$LAB/twin.0"
	cp "$LAB/archive.meta" "$LAB/twin.meta"
	for from in '' "-a $LAB/archive" "-a $LAB/archive -a $LAB/twin"; do
		for hosts in '' --hosts=host4; do
			# shellcheck disable=SC2086 # several words, or none
			run -2 --separate-stderr pcp-infiniband --json $from $hosts
			same "$(json 'r["unjudged"], "matches no port" in r["doubt"]' <<<"$output")" '(0, True)' "$from $hosts"
		done
	done
	run -2 pcp-infiniband verify
	contains "$(pcp-infiniband report --json | json 'r["doubt"]')" 'matches no port'
}
