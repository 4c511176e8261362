# SPDX-License-Identifier: GPL-2.0-or-later
# "plan FILE" through pmcd, with ibnetdiscover's output as the plan. qa/unit/planned.c has the rules.

load helpers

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
	ib ibnetdiscover >"$LAB/plan.new"
	mv "$LAB/plan.new" "$LAB/plan"
	eventually finds 0
}
