# SPDX-License-Identifier: GPL-2.0-or-later
# What discovery finds, against ibnetdiscover, and what the judge makes of it.
# PMDAIB_TEST_DATA may name a folder whose fabrics/*.ibnd are dumps of real clusters.

bats_require_minimum_version 1.5.0
load helpers

setup() { lab_init; }
teardown() { lab_end; }

# finds_all PORTS
finds_all() {
	their_cables >"$LAB/cables"
	same "$(wc -l <"$LAB/cables")" "$1" "ibnetdiscover's linked ports"
	discover
	eventually same_cables
	has subnet.links "$(those subnet.sm.changes 0)" $(($1 / 2))
}

all_have_counters() {
	eventually has_count port.in.bytes "$1"
	eventually has_count port.total.errors.symbol "$1"
	never_dropped
}

# finds_only FINDING...: once every link has been judged. No other has come and gone.
finds_only() {
	PATIENCE=200 all_judged
	same "[$(instances finding.severity)]" "[$*]" "findings: $(values finding.text | head)"
	same "$(pminfo -fx infiniband.history.all | grep -c '"began"')" $# 'findings that have begun'
}

# verifies DUMP PORTS: all cables are as in the dump, and as in the plan that topology writes.
# The link to an aggregation node is no cable.
verifies() {
	local plan report cables=$(($2 / 2 - $(grep -c '^Ca.*Aggregation Node' "$1" || true)))

	pcp-infiniband topology --format csv >"$LAB/own.csv"
	for plan in "$1" "$LAB/own.csv"; do
		# What the agent has to add depends on how far it has come; accepts() waits for that.
		report=$(pcp-infiniband verify "$plan" 2>&1 | sed -E '/^(Notes|The agent has|unchecked|unknown)/,$d') || true
		same "${report% (*)}" "$cables of $cables cables as planned"
	done
}

# accepts STATUS: of verify, once every link has been judged.
accepts() { run "-$1" pcp-infiniband verify "$LAB/plan.ibnd"; }

# dump NAME PORTS [ROUTES]: the agent and the SM are on the dump's first node. ROUTES is what health.routes comes to.
dump() {
	local file=${PMDAIB_TEST_DATA:-}/fabrics/$1.ibnd

	[ -f "$file" ] || skip "PMDAIB_TEST_DATA has no fabrics/$1.ibnd"
	SIM_HOST=$(awk -F '"' '/^(Switch|Ca)\t/ { print $2; exit }' "$file")
	sim_start "$file"
	sm_start "$SIM_HOST"
	finds_all "$2"
	all_have_counters "$2"
	grep -aq 'minhop tables configured' "$LAB/opensm.log"
	PATIENCE=200 becomes health.routes '' "${3:-1}"
	same "$(values route.broken | cut -f 2)" 0 'switches with a broken route'
	# ibsim 0.10 serves NDR as SDR, so the plan must ask for no more.
	sed s/4xNDR/4xSDR/ "$file" >"$LAB/plan.ibnd"
	verifies "$LAB/plan.ibnd" "$2"
}

@test "a fat tree" {
	fabric 8 4 10 --spare 2
	finds_all 224
	all_have_counters 224
	has subnet.switches ibsim0:1 "$(ib ibswitches | wc -l)"
	has subnet.hcas ibsim0:1 "$(ib ibhosts | wc -l)"
}

@test "a switch cabled to itself, parallel links, a dual-port HCA, a router, and mixed speeds" {
	fabric 2 1 3 --cable leaf0:7 leaf0:8 4xFDR10 --cable leaf0:9 leaf1:9 4xEDR \
		--cable leaf0:10 leaf1:10 2xHDR --cable host2:2 leaf1:11 1xDDR --router host5
	finds_all 24
	all_have_counters 24
	has subnet.hcas ibsim0:1 5
	ib ibnetdiscover >"$LAB/plan.ibnd"
	verifies "$LAB/plan.ibnd" 24
	has port.node_type host5_mlx5_0:1 Router
	has port.peer.instance host2_mlx5_0:2 leaf1:11
	# Every cable is as planned, but the narrow ones are degraded.
	eventually accepts 1
	contains "$output" 'degraded: '
}

@test "two HCAs back to back" {
	fabric 0 0 0 --cable host0:1 host1:1 4xEDR
	finds_all 2
	all_have_counters 2
}

@test "an LMC of 2" {
	"$ROOT/qa/lab/topology" 2 1 3 >"$LAB/topology"
	sim_start "$LAB/topology"
	sm_start host1 --lmc 2
	finds_all 16
	all_have_counters 16
	has port.lmc host3_mlx5_0:1 2
}

@test "no SM and no LIDs: the cables are found, and the counters follow the SM" {
	"$ROOT/qa/lab/topology" 2 1 3 >"$LAB/topology"
	sim_start "$LAB/topology"
	finds_all 16
	has port.state leaf1:1 Initializing
	has_none port.in.bytes leaf1:1
	sm_start
	echo 'interval 1s' >>"$CONFIG"
	all_have_counters 16
}

# It mixes speeds, but none is a fault: no host's link is below the FDR of most, and the one at FDR10 is
# among just three between switches, too few for an odd one out.
@test "a small lab's dump" {
	dump ufm-small-lab 32
	finds_only
	accepts 0
}

# In the next two, every link is 4x at the one speed. It is SDR where ibsim knows no NDR.
@test "an NDR cluster's dump" {
	dump topograph-ndr 2228
	finds_only
	accepts 0
}

# Under minhop it has a credit loop, which the first audit takes minutes to confirm.
@test "Selene's dump" {
	! is_sanitized || skip 'too large for a sanitized build'
	dump selene-compute 25704 5
	finds_only
	accepts 2
}
