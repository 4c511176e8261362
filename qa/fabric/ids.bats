# SPDX-License-Identifier: GPL-2.0-or-later
# Instance ids when the disk fails or names never stop coming, and names as Prometheus gets them.

load helpers
bats_require_minimum_version 1.5.0

setup_file() {
	lab_init
	fabric 1 1 4 --describe host2 'nœud2 mlx5_0' --describe host3 '节点3 café'
}

teardown_file() { lab_end; }

setup() {
	use_pcp "pcp$BATS_TEST_NUMBER"
	FILE=${STATE%.state}
}

teardown() {
	stop pmproxy
	pmcd_stop
	sim_free_slots
}

# ids METRIC...: a line "METRIC ID NAME" for each instance.
ids() {
	local metric

	for metric; do
		pminfo -f "infiniband.$metric" | sed -nE "s/^ +inst \\[([0-9]+) or \"(.*)\"\\] .*/$metric \\1 \\2/p"
	done
}

id_of() { ids port.number | awk -v name="$1" '$3 == name { print $2 }'; }
tell() { pmstore "infiniband.control.$1" "$2" >/dev/null; }

# as NAME PORT: a config line.
as() { echo "$1 $(guid_of "$2") ${2#*:} via ibsim0:1"; }

# show NAME: gives a port, its finding and an acknowledgement that name, and notes their ids.
show() {
	configure 'interval 200ms' "$(as "$1" leaf0:3)" 'expect * 800'
	[ -f "$LAB/$PMCD.pid" ] || agent_start
	eventually has_instances finding.severity "$1::degraded"
	tell ack "$1"
	eventually has_instances ack.note "$1"
	ids port.number finding.severity ack.note | tee -a "$PCP_DIR/ids" >"$PCP_DIR/latest"
	same "$(wc -l <"$PCP_DIR/latest")" 3
	tell unack "$1"
}

crash() {
	local pid

	pid=$(agent_pid)
	kill -9 "$pid"
	wait_for has_ended "$pid"
	pmcd_stop
	sim_free_slots
	rm -f "$HISTORY"
}

no_id_passed() { same "[$(sort -u "$PCP_DIR/ids" | cut -d ' ' -f 1,2 | uniq -d)]" '[]' "$(cat "$PCP_DIR/ids")"; }

# old_names COUNT: lines of a cache from id 10 on, each seen a second after the one before.
old_names() { seq 10 $(($1 + 9)) | awk '{ print $1, 1600000000 + $1, "old" $1 ":1" }'; }

limit_files() {
	local owner=()

	[ "$(id -u)" != 0 ] ||
		read -ra owner < <(stat -c '--reuid %u --regid %g --clear-groups' "/proc/$(agent_pid)/task")
	setpriv "${owner[@]}" prlimit --pid "$(agent_pid)" --fsize="$1:"
}

@test "no id passes on when its file is cut short, emptied, missing or stale" {
	show first12
	crash
	truncate -s -2 "$FILE".[167]
	show first1
	logs 3 'is cut short or damaged'
	crash
	truncate -s 0 "$FILE".[167]
	show emptied
	crash
	rm "$FILE".[167]
	show missing
	cp "$FILE".[167] "$PCP_DIR"
	show unsaved
	crash
	# What a death in mid-save leaves behind.
	head -c 20 "$FILE.1" >"$FILE.1.new"
	cp -p "$PCP_DIR"/91.[167] "${FILE%/*}"
	show stale
	logs 0 'instance ids'
	no_id_passed
}

@test "no id passes on when every file is lost, or none can be written" {
	show first
	crash
	rm "$FILE".*
	show second
	crash
	rm "$FILE".*
	mkdir "$FILE".{ids,1.new,6.new,7.new}
	show third
	crash
	show fourth
	logs 1 'instance ids cannot be saved in .*: Is a directory'
	no_id_passed
}

@test "a full disk spares the file, is logged once, and the ids are saved when there is room" {
	local before

	{ echo '2 0 2147483647' && old_names 1000; } | install -m 666 /dev/stdin "$FILE.1"
	show first
	cp "$FILE.1" "$PCP_DIR/whole"
	limit_files 10000
	show second
	before=$(id_of second)
	cmp "$FILE.1" "$PCP_DIR/whole"
	limit_files unlimited
	is_saved() { agent_answers && logs 1 'instance ids are saved again'; }
	eventually is_saved
	logs 1 'instance ids cannot be saved'
	crash
	show second
	same "$(id_of second)" "$before"
}

@test "new ids go on from the sample of the reservation, and more are reserved before they are shown" {
	install -m 666 "$ROOT/qa/formats/v2.ids" "$FILE.ids"
	show first
	between 1000000000 "$(id_of first)" 1000001024
	configure "$(for i in $(seq 1500); do printf 'p%d %#x 1 via ibsim0:1\n' "$i" $((0x1000 + i)); done)"
	eventually has_count port.number 1500
	between "$(ids port.number | awk 'END { print $2 + 1 }')" "$(awk 'NR == 2 { print $1 }' "$FILE.ids")" 1000010000
}

@test "of three million names the latest 300,000 are kept, and no forgotten id comes back" {
	{ echo '2 0 2147483647' && echo '5 1700000000 first' && old_names 3000000; } |
		install -m 666 /dev/stdin "$FILE.1"
	show first
	same "$(id_of first)" 5
	show old10:1
	between 3000010 "$(id_of old10:1)" 2147483647
	show old3000009:1
	same "$(id_of old3000009:1)" 3000009
	same "$(sed 1d "$FILE.1" | wc -l)" 300000
	same "$(sed -n 2,3p "$FILE.1" | cut -d ' ' -f 3 | paste -sd ' ')" 'first old2700012:1'
	never_dropped
}

@test "pmproxy's metrics are valid and readable, whatever the alphabet" {
	local port url

	port=$(free_port)
	url="http://127.0.0.1:$port/metrics?names=infiniband"
	discover 'interval 200ms' 'collect vl' "$(as größe leaf0:1)" 'expect * 800'
	eventually has finding.acknowledged größe::degraded 0
	tell ack 'größe 0 très bien'
	becomes ack.note größe 'très bien'
	has port.node_desc n_ud2_mlx5_0:1 'nœud2 mlx5_0'

	printf '[%s]\nenabled = false\n' redis keys discover pmsearch pmseries >"$LAB/pmproxy.conf"
	spawn pmproxy pmproxy -f -A -U "$(id -un)" -c "$LAB/pmproxy.conf" -h 127.0.0.1 -r "$(free_port)" \
		-i 127.0.0.1 -p "$port" -s "$LAB/pmproxy.socket" -l pmproxy.log
	wait_for curl -sf -o "$LAB/metrics" "$url"
	# It exits with 3 for remarks on style, and with 1 for what it cannot parse.
	PATH=$TOOLS/prometheus/usr/bin:$PATH run promtool check metrics <"$LAB/metrics"
	[[ $status == [03] ]] || fail "$output"
	grep -q '^infiniband_port_link_up{.*\bnode="noeud2 mlx5_0"' "$LAB/metrics"
	grep -q '^infiniband_port_link_up{.*peer_node="<U+8282><U+70B9>3 cafe"' "$LAB/metrics"
	grep -q '^infiniband_port_link_up{.*instname="grosse"' "$LAB/metrics"
	grep -q '^infiniband_finding_severity{.*instname="grosse::degraded"' "$LAB/metrics"
	grep -q '^infiniband_finding_severity{.*subject="grosse"' "$LAB/metrics"
	grep -q '^infiniband_ack_.*instname="grosse"' "$LAB/metrics"
}
