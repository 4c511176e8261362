# SPDX-License-Identifier: GPL-2.0-or-later
# A real cluster's dump, with five faults planted before the agent starts. The tests share it.

bats_require_minimum_version 1.5.0
load helpers

DUMP=${PMDAIB_TEST_DATA:-}/fabrics/topograph-ndr.ibnd
LEAF3=S-2c5eab0300c262c0 # A09-P1-IBLEAF-03-04
LEAF4=S-2c5eab0300b87b40 # A09-P1-IBLEAF-04-04

# slow_down SWITCH PORT SPEED: a sed script for both of that cable's lines.
slow_down() {
	printf '%s\n' "/^Switch.*\"$1\"/,/^\$/{/^\\[$2\\]/s/4xHDR/$3/}" "/\"$1\"\\[$2\\]/s/4xHDR/$3/"
}

setup_file() {
	[ -f "$DUMP" ] || return 0
	lab_init
	# ibsim 0.10 would serve NDR as SDR, which is below any plan.
	sed s/4xNDR/4xHDR/ "$DUMP" >"$LAB/plan.ibnd"
	sed -f <(slow_down $LEAF4 3 4xEDR && slow_down $LEAF4 37 2xHDR) "$LAB/plan.ibnd" >"$LAB/topology"
	export SIM_HOST=$LEAF4
	sim_start "$LAB/topology"
	# Two rails of a08-p1-dgx-04-c01 are swapped; a host's cable and an uplink are dead.
	sim "Unlink \"$LEAF3\"[1]" "Unlink \"$LEAF4\"[1]" \
		"Link \"$LEAF3\"[1] \"H-e09d7303007a4bd8\"[1]" "Link \"$LEAF4\"[1] \"H-e09d7303007a4bd4\"[1]" \
		"Unlink \"$LEAF4\"[2]" "Unlink \"$LEAF4\"[35]"
	sm_start $LEAF4
	discover
	eventually has_count port.link.bandwidth 2224
}

teardown_file() { lab_end; }
setup() { [ -f "$DUMP" ] || skip 'PMDAIB_TEST_DATA has no fabrics/topograph-ndr.ibnd'; }

@test "against the dump, verify reports exactly the planted faults" {
	run -1 --separate-stderr pcp-infiniband verify "$LAB/plan.ibnd"
	[ -z "$stderr" ]
	# Each cable is there from both ends. An aggregation node is inside its switch.
	cables=$(($(grep -c "^\[" "$DUMP") / 2 - $(grep -c "^Ca.*Aggregation Node" "$DUMP")))
	same "$(sed -E '/^(Notes|The agent has)/,$d' <<<"$output" | tr -s '\n ' '  ' | sed -E 's/ \([^)]*\)//g; s/ $//')" "$(paste -sd ' ' <<-EOF
		$((cables - 6)) of $cables cables as planned, 1 swap, 2 missing, 2 slow
		swapped a08-p1-dgx-04-c01_mlx5_5:1 and a08-p1-dgx-04-c01_mlx5_4:1: exchange their plugs
		a08-p1-dgx-04-c01_mlx5_5:1: expected A09-P1-IBLEAF-04-04:1, found A09-P1-IBLEAF-03-04:1
		a08-p1-dgx-04-c01_mlx5_4:1: expected A09-P1-IBLEAF-03-04:1, found A09-P1-IBLEAF-04-04:1
		missing A09-P1-IBLEAF-04-04:2: expected a08-p1-dgx-04-c02_mlx5_5:1, found no link
		missing A09-P1-IBLEAF-04-04:35: expected A10-P1-IBSPINE-02:32, found no link
		slow A09-P1-IBLEAF-04-04:3: 100 Gb/s to a08-p1-dgx-04-c03_mlx5_5:1, planned 200 Gb/s
		slow A09-P1-IBLEAF-04-04:37: 100 Gb/s to A10-P1-IBSPINE-03:31, planned 200 Gb/s
	EOF
	)"
	fits verify "$LAB/plan.ibnd"
}

@test "with no plan, verify reports them too, and what the cluster itself lacks" {
	run -1 pcp-infiniband verify --json
	odd() { json "'\n'.join(o['where'] for o in r['odd'] if o['kind'] == '$1')" <<<"$output" | sort; }
	# In the dump, most leaves have 18 uplinks, and most hosts four adapters.
	same "$(odd uplinks)" "$(awk -v RS= -F '[;:]' '/\nSwitch[^\n]*IBLEAF/ && gsub(/\t"S-/, "") < 18 {
		print $2 }' "$DUMP" | sort)"
	# Ten hosts lack the same leaf, which is one line.
	short=$(awk -F '"' '/^Ca.*dgx/ { split($4, word, " "); n[word[1]]++ }
		END { for (host in n) if (n[host] < 4) print host }' "$DUMP" | sort)
	same "$(odd adapters | paste -sd ,)" "$(head -n 1 <<<"$short") to $(tail -n 1 <<<"$short"),a08-p1-dgx-04-c02"
	same "$(json '[n["where"] for n in r["notes"]][0]' <<<"$output")" "$(grep -cE '^Ca.*"(MT4129|localhost)' "$DUMP") adapters"
	# The second swap is the cluster's own: ports 1 of its leaves 03-08 and 04-08.
	same "$(odd rail | paste -sd ' ')" 'a08-p1-dgx-04-c01 b08-p1-dgx-08-c01'
	same "$(odd slow | grep -o 'A09-P1-IBLEAF[^ ]*' | sort | paste -sd ' ')" 'A09-P1-IBLEAF-04-04:3 A09-P1-IBLEAF-04-04:37'
	same "$(json 'sorted({o["kind"] for o in r["odd"]})' <<<"$output")" "['adapters', 'rail', 'slow', 'uplinks']"
	# That leaf lacked two uplinks before the planted one.
	says 'A09-P1-IBLEAF-04-04: 15 uplinks, where its fellows have 18: 0 to A10-P1-IBSPINE-01 (usually 2), 1 to A10-P1-IBSPINE-02' verify
	fits verify
}
