# SPDX-License-Identifier: GPL-2.0-or-later
# port and node, the names that they take, and how reports show the names of a fabric.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

MANAGED='MF0;row9-leaf02:MQM9701/U1'
LEAF=MF0_row9-leaf02_MQM9701_U1

# says EXPECTED EXPRESSION ARGUMENT...: that about the command's JSON.
says() { same "$(pcp-infiniband --json "${@:3}" | json "$2")" "$1" "${*:3}"; }

# is_port NAME INSTANCE
is_port() { says "$2" 'r["port"]["name"]' port "$1" -s 1; }

# is_node NAME 'KIND NAME PORTS'
is_node() { says "$2" '"%s %s %d" % (r["kind"], r["name"], len(r["ports"]))' node "$1" -s 1; }

# fits ARGUMENT...
fits() {
	pcp-infiniband "$@" >"$LAB/report"
	between 1 "$(LC_ALL=C.UTF-8 wc -L <"$LAB/report")" 120 "the width of $(cat "$LAB/report")"
}

@test "a ticket, a plan and Slurm take a split-ready switch with a long name" {
	local name

	name=$(printf 'x%.0s' {1..63})
	start --spare 76 --describe leaf0 "$name" --describe leaf1 "$name"
	says 1/2/1 'r["ends"][1]["panel"]' port host2 -s 1
	contains "$(pcp-infiniband port host2 -s 1)" 'port 3 (1/2/1 on the panel)'
	says 1 'r["as_planned"]' verify <(printf '%s\n' A-Node,A-Port,Z-Node,Z-Port "host2,ib0,$name,1/2")
	same "$(pcp-infiniband topology --format slurm | sed -n 's/^SwitchName=\(x[^ ]*\).*/\1/p' | sort -u |
		awk '{ print length }' | paste -sd ' ')" '64 64'
}

@test "a NAME is an instance, a short name, a description, a host, a GUID or a LID" {
	local name

	start --describe leaf0 "$MANAGED" --describe host3 'host2 mlx5_1' --describe spine twin
	for name in "$LEAF" row9-leaf02 ROW9-LEAF02 "$MANAGED" "$(guid_of leaf0:0)" "$(portinfo leaf0:0 Lid)"; do
		is_port "$name:3" "$LEAF:3"
		is_node "$name" "switch $LEAF 5"
	done
	for name in host4 'host4 mlx5_0' host4_mlx5_0 "$(guid_of host4:1)" "$(guid_of host4:1 | cut -c 3-)" "$(portinfo host4:1 Lid)"; do
		is_port "$name" host4_mlx5_0:1
	done
	is_node host2 'host host2 2'
	is_node leaf1:2 'switch leaf1 5'

	run -2 pcp-infiniband port host2
	contains "$output" 'host2 has 2 ports; try host2_mlx5_0:1, host2_mlx5_1:1'
	run -2 pcp-infiniband node twin
	contains "$output" "could be any of twin-$(guid_of spine0:0 | cut -c 3-), twin-"
	run -2 pcp-infiniband node ost5
	contains "$output" 'try host5_mlx5_0:1'
	run -2 pcp-infiniband port leaf1:99
	run -2 pcp-infiniband node ''
}

@test "port begins with a ticket: the verdict, since when, what to do, both ends and the history" {
	local before after

	start
	eventually says sound 'r["verdict"]' port leaf1:5
	says "{'state': 'Active', 'width': 4, 'generation': 'HDR', 'bandwidth': 25000000000, 'expected': 25000000000}" \
		'r["link"]' port leaf1:5 -s 1
	before=$EPOCHREALTIME
	sim 'Unlink "leaf1"[5]'
	eventually says critical 'r["verdict"]' port leaf1:5
	after=$EPOCHREALTIME

	run -0 pcp-infiniband port spine1:2
	same "${lines[0]}" 'spine1:2 <-> leaf1:5'
	[[ $output =~ Verdict\ +critical,\ down.*Since\ +$(date +%Y)-.*To\ do\ +[a-z].*History\ +$(date +%Y)-.*link.lost\ +1\ +1 ]]
	contains "$output" "This end  spine1, port 2, GUID $(guid_of spine1:2), LID $(portinfo spine1:0 Lid)"
	contains "$output" "Far end   leaf1, port 5, GUID $(guid_of leaf1:5), LID $(portinfo leaf1:0 Lid)"
	contains "$output" 'Link      Down, Polling'

	pcp-infiniband port leaf1:5 --json >"$LAB/ticket"
	between "$before" "$(json 'r["findings"][0]["since"]' <"$LAB/ticket")" "$after"
	same "$(json '[e["cause"] for e in r["events"]][0]' <"$LAB/ticket")" down
	same "$(json '" ".join("%(guid)s/%(number)d/%(lid)d" % e for e in r["ends"])' <"$LAB/ticket")" \
		"$(guid_of leaf1:5)/5/$(portinfo leaf1:0 Lid) $(guid_of spine1:2)/2/$(portinfo spine1:0 Lid)"
	says "('sound', [], [])" 'r["verdict"], r["findings"], r["events"]' port leaf1:4
	says "('critical', ['down'])" 'r["verdict"], [f["cause"] for f in r["findings"]]' port leaf1:5 -t 0.2
}

@test "node shows a switch or a host, with what a finding about another node means for it" {
	local ports='r["verdict"], [(p["verdict"], p["cause"]) for p in r["ports"]]'

	lab_init
	fabric 2 2 3 --spare 1
	discover 'interval 500ms'
	eventually says "('sound', [('sound', None)])" "$ports" node host4
	sim 'Unlink "spine1"'
	eventually says "('critical', [$(printf "('sound', None), %.0s" 1 2 3 4)('critical', 'switch_down')])" "$ports" node leaf1
	run -0 pcp-infiniband node leaf1
	same "${lines[0]}" "switch leaf1, GUID $(guid_of leaf1:0), LID $(portinfo leaf1:0 Lid), 5 ports"
	[[ $output =~ Verdict\ +critical,\ switch_down:\ spine1 && $output =~ leaf1:2\ +host4_mlx5_0:1\ +Active,\ 4x\ HDR ]]
	says "('sound', [])" 'r["verdict"], r["findings"]' node host4
}

@test "a ticket names a far end that is not monitored, and that name leads to it" {
	lab_init
	fabric 1 1 3
	watch_ports
	becomes port.peer.node_name ibsim0:1 leaf0
	run -0 pcp-infiniband port leaf0:1 -s 1
	same "${lines[0]}" 'ibsim0:1 <-> leaf0:1'
	contains "$output" "Far end   leaf0, port 1, GUID $(guid_of leaf0:1), not monitored"
}

@test "reports use short names, fit 120 columns, and leave out aggregation nodes" {
	local long

	long=$(printf 'x%.0s' {1..60})
	start --describe leaf0 "$MANAGED" --describe spine "$long" --describe leaf1 "y$long" \
		--describe host5 'Mellanox Technologies Aggregation Node'
	keep_rising leaf0:4 x.PortXmitData 100000000
	keep_rising leaf1:4 x.PortXmitData 100000000
	keep_rising host5:1 x.PortXmitData 100000000
	fits top -t 0.3 -l 99
	grep -qE '^row9-leaf02:4 +x+\.\.\..*[0-9a-f]:1 ' "$LAB/report"
	grep -qE '^yx+\.\.\.x+:4 ' "$LAB/report"
	fits port "y$long:4" -s 1
	fits node "y$long" -s 1
	fits node row9-leaf02 -s 1
	run ! grep MQM9701 "$LAB/report"

	says "(9, 9, False)" 'len(r["nodes"]), len(r["links"]), "Aggregation" in str(r)' topology -s 1
	says False '"Aggregation" in str(r)' top -t 0.3 -l 99
	says 9 'r["links"]' health -s 1
	contains "$(pcp-infiniband topology -s 1)" '[label="row9-leaf02"'
}

@test "a description with markup and control bytes stays text in every report" {
	local command shown='a?[31m\N<b>&lt;%s];?'

	start --describe spine1 $'a\e[31m\\N<b>&lt;%s];\xff'
	sim 'Unlink "leaf1"[5]'
	becomes port.link.lost leaf1:5 1
	for command in 'port leaf1:5' "node $(guid_of spine1:0)" 'top -l 99' topology; do
		# shellcheck disable=SC2086 # a command and its argument
		pcp-infiniband $command -t 0.2 >"$LAB/text" && pcp-infiniband $command -t 0.2 --json >"$LAB/json"
		run ! env LC_ALL=C grep -aP '[^\t -~]' "$LAB/text" "$LAB/json"
		json 'r["source"]' <"$LAB/json"
	done
	contains "$(pcp-infiniband port leaf1:5 -s 1)" "Far end   $shown, port 2"
	says "$shown" 'r["ends"][1]["node"]' port leaf1:5 -s 1
	pcp-infiniband topology -s 1 | dot -Tsvg |
		python3 -c 'import sys, xml.etree.ElementTree as x; [print(t.text) for t in x.parse(sys.stdin).iterfind(".//{*}text")]' |
		grep -xF "$shown"
}
