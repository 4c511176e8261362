# SPDX-License-Identifier: GPL-2.0-or-later
# This build against what the releases wrote. The state file's turn is in qa/fabric/state.bats.

load helpers
bats_require_minimum_version 1.5.0

FORMATS=$BATS_TEST_DIRNAME

setup() { cd "$FORMATS" || return; }
teardown() { lab_end; }

# keeps_reports values|types [OPTION...]: of every frozen command; values come from its archive.
keeps_reports() {
	local frozen name options=("${@:2}")

	for frozen in *.json; do
		name=${frozen%.json}
		[ "$1" = types ] || options=(-a "${name%.*}.archive")
		report "${name##*.}" "${options[@]}" >"$LAB/report" || return
		cp "$frozen" "$LAB/frozen"
		# The samples are of a build whose GUIDs are numbers.
		[ "$1 $GUID_STRINGS" != 'types 1' ] || sed -i -E 's/"guid":([0-9]+)/"guid":"\1"/g' "$LAB/frozen"
		"$FORMATS/holds" "$1" "$LAB/frozen" <"$LAB/report" || fail "in $frozen" || return
	done
}

@test "every released descriptor is unchanged" {
	local guid=U64

	[ "$GUID_STRINGS" = 0 ] || guid=STRING
	lab_init
	agent_start
	same "$(grep -vc '^#' "$FORMATS/v1.descriptors")" 203
	sed "/^#/d; s/ GUID / $guid /" "$FORMATS"/*.descriptors | sort -u >"$LAB/frozen"
	same "[$(descriptors | sort | comm -23 "$LAB/frozen" -)]" '[]' 'changed or gone'
}

@test "each command gives the released JSON from the released archive" {
	lab_init
	keeps_reports values
}

@test "the released archive shows the faults that were put into its fabric" {
	lab_init
	same "$(report health -a "$FORMATS/v1.archive" |
		json '", ".join(s["port"] + " " + c["cause"] for s in r["sick"] for c in s["causes"])')" \
		'leaf1:5 down, leaf0:3 errors, host4_mlx5_0:1 degraded, spine0:1 congested'
}

@test "each command gives the released members and types from a live agent" {
	start_sick
	eventually keeps_reports types -t 0.3
}

@test "the comparison allows new members and new wording, and nothing else" {
	local frozen=$FORMATS/v1.health.json edit

	sed 's/"healthy"/"new":1,&/; s/"text":"/&now /' "$frozen" | "$FORMATS/holds" values "$frozen"
	for edit in 's/"unused"/"idle"/' 's/"links":10/"links":"10"/' 's/"healthy":false/"healthy":0/' \
		's/"text":"down"/"text":null/; s/"cause"/"why"/g' 's/"sick":.*/"sick":[]}/' d; do
		run -1 "$FORMATS/holds" values "$frozen" < <(sed "$edit" "$frozen")
		[[ $output == reports* ]]
		run -1 "$FORMATS/holds" types "$frozen" < <(sed "$edit" "$frozen")
		[[ $output == reports* ]]
	done
	run -1 "$FORMATS/holds" values "$frozen" < <(sed 's/"links":10/"links":11/' "$frozen")
	same "$output" 'reports[0].links was 10, and is 11'
}
