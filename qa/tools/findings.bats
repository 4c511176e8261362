# SPDX-License-Identifier: GPL-2.0-or-later
# Faults that a look at one second of a fabric would miss, as the bare command reports them.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

@test "a fabric that gives no counters at all is not healthy, and its links are counted" {
	start_sound
	kill -STOP "$(pid_of ibsim)"
	eventually has health.unjudged '' 10
	run pcp-infiniband --json
	[ "$status" != 0 ]
	same "$(json 'r["healthy"] is True, r["links"], r["unjudged"], r["sick"]' <<<"$output")" '(False, 10, 10, [])'
	says '10 not judged'
	run ! pcp-infiniband check
	kill -CONT "$(pid_of ibsim)"
	eventually finds 0
}

@test "three drops and 25 damaged packets are remembered, though nobody was asking" {
	start_sound
	inject leaf1:4 LinkDownedCounter=3
	inject spine0:2 LinkDownedCounter=3
	inject host2:1 PortRcvErrors=25
	eventually finds 1 'flapping leaf1:4 spine0:2' 'errors host2_mlx5_0:1 leaf0:3'
	rounds 4
	finds 1 'flapping leaf1:4 spine0:2' 'errors host2_mlx5_0:1 leaf0:3'
	says '2 of 10 links sick, 1 critical, 1 warning'
	same "$(pcp-infiniband --json | json '[(s["port"], s["causes"][0]["at_peer"]) for s in r["sick"]][1]')" "('host2_mlx5_0:1', 0)"
	finds 1 'flapping leaf1:4 spine0:2' -- -l 1
	says 'and 1 more' -l 1

	same "$(pcp-infiniband worst --since 1h --json | json '[(sorted([l["port"], l["peer"]]), l["drops"], l["errors"]) for l in r["links"]]')" \
		"[(['leaf1:4', 'spine0:2'], 3, 0), (['host2_mlx5_0:1', 'leaf0:3'], 0, 25)]"
	says 'the worst 1 of 2 links' worst --since 1h -l 1
}

@test "the bare command fetches no metric of ports" {
	start_sound
	pcp-infiniband -D pmns 2>"$LAB/trace"
	grep -q infiniband.finding.severity "$LAB/trace"
	run ! grep infiniband.port "$LAB/trace"
}

@test "a port that discards packets is a finding, and shows in top" {
	start_sound
	inject leaf0:4 PortXmitDiscards=900
	eventually finds 1 'discards leaf0:4 spine0:1'
	keep_rising leaf0:4 PortXmitDiscards 1
	eventually says leaf0:4 top -t 0.5
}

@test "a dead subnet manager is critical, and the one that takes over is a note" {
	start_sound
	sm_stop
	eventually finds 1 'sm_down ibsim0:1'
	# A node's own link is as good as before, so this must not drain it.
	run -0 pcp-infiniband check
	sm_start host2
	eventually finds 0 'sm_changed ibsim0:1'
	same "$(pcp-infiniband events --json | json 'sorted(e["kind"] + " " + e["cause"] for e in r["events"] if "sm_" in e["cause"])')" \
		"['began sm_changed', 'began sm_down', 'ended sm_down']"
}

@test "a link whose far end has never answered NodeInfo is unreachable, and names the switch port" {
	lab_init
	fabric 2 2 3
	sim 'Error "host4" 100 17'
	discover 'interval 500ms'
	eventually finds 1 'unreachable leaf1:2'
}

moved() { same "$(pcp-infiniband events --json | json 'sum(e["kind"] == "moved" for e in r["events"])')" "$1" "$(pcp-infiniband events)"; }

@test "two cables of a host that are swapped are two events" {
	PORTS=22 start_sound --cable host6:1 leaf0:6 4xHDR --describe host6 'host4 mlx5_1'
	sim 'Unlink "leaf1"[2]' 'Unlink "leaf0"[6]' 'Link "leaf1"[2] "host6"[1]' 'Link "leaf0"[6] "host4"[1]'
	eventually moved 2
	eventually finds 0
	moved 2
	says leaf0:6 events host4
	says leaf1:2 events host4
}
