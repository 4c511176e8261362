# SPDX-License-Identifier: GPL-2.0-or-later
# The morning after: what the default logging can answer, once PCP's own tools have been at it.
# All tests share one night, on a fabric that is too large for the groups that log every port.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
bats_require_minimum_version 1.5.0

JOB='host[2,40]'

logged_count() { pmdumplog "$ARCHIVE" infiniband.health.links 2>/dev/null | grep -c 'value [0-9]' || true; }
has_logged() { (($(logged_count) >= $1)); }
logged() { wait_for has_logged $(($(logged_count) + $1)); }

switch_guid() { grep -B3 "^Switch.*\"$1\"" "$LAB/topology" | sed -n 's/^switchguid=//p'; }
is_own_port_active() { ib smpquery -D portinfo 0 1 | grep -q '^LinkState.*Active'; }

# log_part NAME: pmlogger, under the name that pmlogger_check would give its archive.
log_part() {
	ARCHIVE=$NIGHT/$DAY.$1
	spawn "logger-$1" pmlogger -t 0.5 -c logger.conf -l "logger-$1.log" "$ARCHIVE"
	logged 2
}

setup_file() {
	lab_init
	DAY=$(date -d '2 days ago' +%Y%m%d)
	export DAY NIGHT=$LAB/night
	mkdir "$NIGHT" "$LAB/groups"
	"$ROOT/qa/lab/topology" 12 12 32 >"$LAB/topology"
	sim_start "$LAB/topology"
	# No route takes the cable that is pulled, since on a busy machine OpenSM is slow to find another.
	printf '%s %s 255\n' "$(switch_guid leaf1)" 33 "$(switch_guid spine0)" 2 >"$LAB/weights"
	sm_start host1 --hop_weights_file "$LAB/weights"
	cp -r "$ROOT/share/pmlogconf" "$LAB/groups/infiniband"

	# pmlogger chooses its groups and starts while the fabric has yet to be discovered.
	sim 'Unlink "host0"'
	# On a busy machine OpenSM takes many seconds to bring the link up, which must not be a finding.
	configure discover 'interval 10m'
	agent_start
	agent_ready
	has_none agent.ports ''
	pmlogconf -c -d "$LAB/groups" "$LAB/logger.conf" </dev/null
	log_part 00.10
	sim 'ReLink "host0"'
	wait_for is_own_port_active
	configure discover 'interval 1s' 'timeout 5000'
	eventually has health.links '' 528
	eventually finds 0
	logged 2

	# One outage falls between two samples, so that only its events tell of it.
	kill -STOP "$(pid_of logger-00.10)"
	sim 'Unlink "leaf1"[33]'
	eventually finds 1 'down leaf1:33 spine0:2'
	sim 'ReLink "leaf1"[33]'
	eventually finds 0
	kill -CONT "$(pid_of logger-00.10)"
	logged 2
	stop logger-00.10
	log_part 12.00
	inject host40:1 PortRcvErrors=25
	inject host300:1 PortRcvErrors=40
	eventually has_count finding.severity 2
	pcp-infiniband clear host300
	all_judged
	logged 8
	stop logger-12.00
	answers "$NIGHT" >"$LAB/before"
}

teardown_file() { lab_end; }

# answers ARCHIVE: without the name of the source, which each report has in its heading, or its end,
# which a merge may move by a mark.
answers() {
	local command

	for command in events worst "health --hosts $JOB"; do
		# shellcheck disable=SC2086 # a command and its options
		{ pcp-infiniband -a "$1" --json $command 2>/dev/null || true; } |
			json '{name: value for name, value in r.items() if name not in ("source", "start", "end")}' |
			sed -E 's/(since [0-9:]+) \([^)]*\)/\1/g'
	done
}

@test "the default groups answer health, events, worst and --hosts, with no metric of ports" {
	run ! pminfo -a "$NIGHT" infiniband.port.link.up
	# On a busy machine, OpenSM is slow enough with the link that came back to make it inactive.
	run -1 pcp-infiniband -a "$NIGHT" --hosts "$JOB" --json
	same "$(json '[(f["cause"], f["subject"]) for f in r["findings"] if f["cause"] != "inactive"]' <<<"$output")" \
		"[('down', 'leaf1:33'), ('errors', 'leaf1:9')]"
	says '2 hosts, with 2 own links and 24 shared' -a "$NIGHT" --hosts "$JOB"
	same "$(pcp-infiniband -a "$NIGHT" worst --json 2>/dev/null | json 'sorted(l["errors"] for l in r["links"] if l["errors"])')" '[25, 40]'
	same "$(pcp-infiniband -a "$NIGHT" events --json 2>/dev/null | json '[e["kind"] for e in r["events"] if e["cause"] == "down"]')" \
		"['began', 'ended']"
}

@test "with no metric of ports, the graph still serves port, node, topology, verify and report" {
	same "$(pcp-infiniband -a "$NIGHT" port HOST40 --json | json 'r["verdict"], [e["name"] for e in r["ends"]]')" \
		"('warning', ['host40_mlx5_0:1', 'leaf1:9'])"
	same "$(pcp-infiniband -a "$NIGHT" node leaf1 --json | json '[(p["name"], p["verdict"]) for p in r["ports"] if p["cause"]]')" \
		"[('leaf1:9', 'warning'), ('leaf1:33', 'healed')]"
	same "$(pcp-infiniband -a "$NIGHT" topology --json | json 'len(r["links"])')" 528
	pcp-infiniband topology --format csv >"$LAB/plan.csv"
	says '528 of 528 cables as planned' -a "$NIGHT" verify "$LAB/plan.csv"
	same "$(pcp-infiniband -a "$NIGHT" report --json | json 'sum(len(n["ports"]) for n in r["map"]["nodes"])')" 672
}

@test "a window that begins long after the last whole topology still has the cabling" {
	finds 0 -- -a "$NIGHT" --hosts 'host[2,70]' -S -2sec
}

@test "pmlogger_daily's merge, rewrite and compression change no answer" {
	cp -r "$NIGHT" "$LAB/daily"
	printf '%s\n' "\$version=1.1" "LOCALHOSTNAME n n $LAB/daily -c $LAB/logger.conf" >"$LAB/control"
	mkdir -p "$PCP_DIR"/var/log/pcp/{pmlogger,pmproxy} "$PCP_DIR/var/lib/pcp/config/pmlogrewrite"
	cp "$ROOT"/share/pmlogrewrite/* "$PCP_DIR/var/lib/pcp/config/pmlogrewrite"
	[ ! -d /etc/pcp/pmlogcompress ] || cp -r /etc/pcp/pmlogcompress "$PCP_DIR/etc/pcp"
	# It complains that no pmlogger runs, and does the rest.
	pmlogger_daily -c "$LAB/control" -l "$LAB/daily.log" -f -x 0 -X xz -k forever || true
	same "$(cd "$LAB/daily" && echo 2*)" "$DAY.0.xz $DAY.index $DAY.meta.xz" "$(cat "$LAB/daily.log")"
	same "$(answers "$LAB/daily/$DAY")" "$(cat "$LAB/before")"
	contains "$(pmevent -a "$LAB/daily/$DAY" infiniband.history.events 2>&1)" 'infiniband.history.event.subject'
}

@test "events are read whole from a merge that has lost their descriptors" {
	echo 'infiniband.history.findings infiniband.health infiniband.history.events infiniband.topology' | tr ' ' '\n' >"$LAB/kept"
	pmlogextract -c "$LAB/kept" "$NIGHT/$DAY.00.10" "$NIGHT/$DAY.12.00" "$LAB/merged"
	run ! pminfo -a "$LAB/merged" infiniband.history.event.kind
	same "$(answers "$LAB/merged")" "$(cat "$LAB/before")"
}

@test "a window that reaches past either end of the archive is not healthy, and says what lacks" {
	local calm=(-a "$NIGHT/$DAY.12.00" --hosts 'host[2,70]') start end

	at() { date -d "@$1" '+@%Y-%m-%d %H:%M:%S'; }
	read -r start end < <(pcp-infiniband "${calm[@]}" --json | json '"%d %d" % (r["start"], r["end"])')
	finds 0 -- "${calm[@]}" -S "$(at "$start")" -T "$(at $((end + 1)))"
	finds 2 -- "${calm[@]}" -S "$(at "$start")" -T "$(at $((end + 18000)))"
	says "nothing was logged from $(date -d "@$end" +%Y-%m-%d)" "${calm[@]}" -T 5hour
	says "$(date -d "@$((end + 18000))" +%H:%M:%S)" "${calm[@]}" -T "$(at $((end + 18000)))"
	finds 2 -- "${calm[@]}" -S -5hour
	finds 2 -- "${calm[@]}" -S ' -5hour'
	finds 2 -- "${calm[@]}" -O -5hour
	says "ends at $(date -d "@$end" +%Y-%m-%d)" "${calm[@]}" -S "$(at $((end + 3600)))"
	finds 2 -- "${calm[@]}" -S "$(at $((start - 18000)))" -T 6hour
	says "nothing was logged from $(date -d "@$((start - 18000))" '+%Y-%m-%d %H:%M:%S')" "${calm[@]}" -S "$(at $((start - 18000)))"
}

@test "-t, -s and -T repeat the agent's verdict, with the evidence that it had before" {
	local reports

	finds 1 'errors host40_mlx5_0:1 leaf1:9' -- -t 0.2
	same "$(pcp-infiniband port host40 -t 0.2 --json | json 'r["verdict"]')" warning
	run -1 pcp-infiniband --json -t 0.1 -s 3
	same "$(grep -c '"cause":"errors"' <<<"$output")" 3
	reports=$(pcp-infiniband --json -t 0.1 -T 5sec | wc -l)
	between 2 "$reports" 51
}
