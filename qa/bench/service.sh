# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The agent as a site runs it: under pmcd, at the default config, with the clients of the docs.

INTERVAL=10 EVENTS_MAX=20000
NUMBERS=(infiniband.port.{in,out}.{bytes,packets,errors.drop,errors.filter} infiniband.port.{out.wait,number}
	infiniband.port.total.{bytes,packets,errors.{link,recover,integrity,vl15,overrun,symbol,drop,filter}})

# Starts the agent, and notes the most ports that lack a value in its third interval.
start_and_count_gaps() {
	local most=0 gaps end

	agent_start
	sleep $((2 * INTERVAL))
	for ((end = SECONDS + INTERVAL; SECONDS <= end; )); do
		gaps=$({ pmprobe infiniband.port.{in.bytes,total.errors.symbol,link.up} || true; } |
			awk -v ports="$PORTS" 'NR == 1 || $2 < least { least = $2 } END { print ports - (least > 0 ? least : 0) }')
		most=$((gaps > most ? gaps : most))
		sleep 0.5
	done
	note gaps "$most"
}

# For the rows that follow one in which pmcd has dropped the agent.
start_again() {
	pmcd_stop
	sim_free_slots
	agent_start
	wait_for has_count port.in.bytes "$PORTS" 2>/dev/null
	wait_for has health.unjudged '' 0 2>/dev/null
}

# By the clock that clock_getcpuclockid() gives, which includes threads that have ended.
processor_seconds() { python3 -c "import time; print(time.clock_gettime(~$(agent_pid) << 3 | 2))"; }

note_memory() { note "$1" "$(awk '$1 == "VmRSS:" { print $2 * 1024 / 1e6 }' "/proc/$(agent_pid)/status")"; }

# at_rest PREFIX INTERVALS [COMMAND...]: with no client. The command runs as each interval begins.
at_rest() {
	local before began

	before=$(processor_seconds) began=$EPOCHREALTIME
	tally_clear
	for _ in $(seq "$2"); do
		"${@:3}"
		sleep "$INTERVAL"
	done
	note "$1smps" "$(calc "$(tally smps) / ($LEAVES * ($HOSTS + 1) + $SPINES) / $(since "$began") * $INTERVAL")"
	note "$1cpu" "$(calc "($(processor_seconds) - $before) / $(since "$began") * 100")"
	note "$1interval" "$(value agent.interval)"
}

# --- Routes

# A baseline may read none.
has_routes() { pminfo infiniband.route.audits &>/dev/null; }
has_audits() { between "$1" "$(values route.audits | cut -f 2)" 1e9 2>/dev/null; }
has_first_audit() { ! has_routes || has_audits 1; }

# The first audit is made at full speed, so the second is the one to time.
time_audit() {
	PATIENCE=900 wait_for has_audits 2
	note route-audit "$(values route.audit_time | cut -f 2)"
}

# In an agent of its own, since a new config would first have discovery walk the whole fabric again.
without_routes() {
	SECONDS=0
	use_pcp unrouted
	trap 'pmcd_stop; damage 500 0' EXIT
	tally_use unrouted.tally 0
	discover 'routes off'
	wait_for has_count port.in.bytes "$PORTS" 2>/dev/null
	wait_for has health.unjudged '' 0 2>/dev/null
	sicken 500
	at_rest unrouted- 6
}

# --- Faults

# damage STEP [ERRORS]: one link in so many has more symbol errors than at any earlier call, or that many.
damage() {
	local link radix=$((HOSTS + SPINES)) commands=()

	for ((link = 0; link < PORTS / 2; link += $1)); do
		commands+=("PerformanceSet \"leaf$((link / radix))\"[$((link % radix + 1))] PortCounters.SymbolErrorCounter=${2:-$((20 * SECONDS))}")
	done
	sim "${commands[@]}"
}

has_findings() { (($(count_of finding.severity) >= $1)); }

# sicken STEP: and waits for the findings.
sicken() {
	damage "$1"
	wait_for has_findings $(((PORTS / 2 + $1 - 1) / $1))
}

sick_tenth() {
	sicken 10
	at_rest sick- 2 damage 10
	note_memory sick-memory
}

has_links_down() { (($(grep -c ' critical  *down: ' "$LAB/follow.out") >= $1)); }

# The time depends on where the sweep is, so this pulls four that are far apart, and waits for the
# last one's line of "events --follow". ibsim does not count a drop by itself.
pull_uplinks() {
	local spine leaf commands=() began

	for spine in 1 2 3 4; do
		leaf=$((spine * (LEAVES - 1) / 4))
		commands+=("Unlink \"leaf$leaf\"[$((HOSTS + spine + 1))]"
			"PerformanceSet \"leaf$leaf\"[$((HOSTS + spine + 1))] PortCounters.LinkDownedCounter=1"
			"PerformanceSet \"spine$spine\"[$((leaf + 1))] PortCounters.LinkDownedCounter=1")
	done
	spawn follow pcp-infiniband events --follow
	wait_for grep -qs ' following ' "$LAB/follow.out"
	began=$EPOCHREALTIME
	sim "${commands[@]}"
	wait_for has_links_down 4
	note uplink "$(since "$began")"
	stop follow
}

# --- Clients

command_line() {
	for _ in 1 2 3; do
		timed cli 1 pcp-infiniband
	done
}

# timed_with TEXT NAME STATUS ARGUMENT...: a command whose answer must have that text.
timed_with() {
	timed "$2" "$3" pcp-infiniband "${@:4}"
	grep -qE -- "$1" "$LAB/output" || fail "no \"$1\" from $2:" "$(head -n 20 "$LAB/output")"
}

# The command waits for its rates, and says for how long, to the second. All else counts.
time_report() {
	local began=$EPOCHREALTIME seconds rates

	pcp-infiniband report --output "$LAB/report.html"
	seconds=$(since "$began")
	rates=$(grep -o '"over":"[0-9.]* s"' "$LAB/report.html" | tr -dc 0-9.)
	grep -q 'symbol errors' "$LAB/report.html" || fail 'no finding in the report'
	note report "$(calc "$seconds - $rates")"
	note report-size "$(calc "$(stat -c %s "$LAB/report.html") / 1e6")"
	type chromium &>/dev/null || return 0
	browser_start
	seconds=$("$ROOT/qa/lab/browser.py" usable "$LAB/report.html")
	stop browser
	note page "$seconds"
}

# With findings and a full history, in an agent of its own, so that no other row bears that history.
# The agent thins a history that overflows, so this leaves room for the events of the findings and acks.
commands() {
	local room=$((3 * (PORTS / 2 / 500 + 1) + 2 * TURNS)) events

	SECONDS=0
	use_pcp commands
	trap 'pmcd_stop; damage 500 0' EXIT
	"$ROOT/qa/bench/history" "$LEAVES" "$SPINES" "$HOSTS" $((EVENTS_MAX - room)) >"$HISTORY"
	discover
	wait_for has_count port.in.bytes "$PORTS" 2>/dev/null
	wait_for has health.unjudged '' 0 2>/dev/null
	sicken 500
	for _ in $(seq "$TURNS"); do
		timed_with 'symbol errors' health 1 health
		timed_with 'was down' events-node 0 events leaf0
		timed_with 'symbol errors' node-host 0 node host0
		timed_with host0 ack 0 ack host0
		pcp-infiniband unack host0 >/dev/null
		time_report
	done
	events=$(pminfo -f infiniband.history.all | sed -n 's,.*\[\([0-9]*\) event records.*,\1,p')
	between $((EVENTS_MAX - room)) "$events" "$EVENTS_MAX" 'events in the history'
	note events "$events"
}

# With the first names in the docs, which are those for alerts.
scrape() {
	local port names

	port=$(free_port)
	names=$(sed -n "/names: \['/ { s/.*\['\(.*\)'\].*/\1/p; q }" "$(find "$TREE/docs" -name alerts.md)")
	printf '[%s]\nenabled = false\n' redis keys discover pmsearch pmseries >"$LAB/pmproxy.conf"
	trap 'stop pmproxy KILL' EXIT
	spawn pmproxy pmproxy -f -A -U "$(id -un)" -c "$LAB/pmproxy.conf" -h 127.0.0.1 -r "$(free_port)" \
		-i 127.0.0.1 -p "$port" -s "$LAB/pmproxy.socket" -l pmproxy.log
	wait_for curl -sf --noproxy '*' -o /dev/null "http://127.0.0.1:$port/metrics?names=pmcd.version"
	for _ in 1 2 3; do
		timed scrape 0 curl -sf --noproxy '*' -m 30 "http://127.0.0.1:$port/metrics?names=$names"
	done
	same "$(grep -c '^infiniband_finding_severity' "$LAB/output")" "$(count_of finding.severity)" 'findings in the scrape'
	note series "$(grep -c '^[a-z]' "$LAB/output")"
}

# log_samples CONFIG COUNT: back to back, into a new archive. Prints "SECONDS BYTES".
log_samples() {
	local began

	rm -f "$LAB"/archive.*
	began=$EPOCHREALTIME
	timeout -s KILL 30 pmlogger -c "$1" -l "$LAB/logger.log" -t 10msec -s "$2" "$LAB/archive" >&2 || return
	echo "$(since "$began") $(cat "$LAB"/archive.* | wc -c)"
}

# The groups that pmlogconf picks, of ours and of those of PCP's own that have our metrics. They go
# into logger.conf, and those of each period into a file period.SECONDS.
choose_groups() {
	local groups=$PCP_DIR/var/lib/pcp/config/pmlogconf

	mkdir -p "$groups"
	cp -rT "$TREE/share/pmlogconf" "$groups/infiniband"
	# A baseline that cannot limit PCP's own group is measured without it.
	if [ -e "$TREE/share/limit-atop-logging" ]; then
		install -D -m 644 -t "$groups/tools" /etc/pcp/pmlogconf/tools/atop-infiniband
		"$TREE/share/limit-atop-logging" on >&2
	fi
	pmlogconf -c -d "$groups" "$LAB/logger.conf" </dev/null >&2
	awk -v lab="$LAB" '/^log / {
			unit = $0 ~ / day/ ? 86400 : $0 ~ / hour/ ? 3600 : $0 ~ / min/ ? 60 : 1
			period = $4 == "default" ? 60 : $4 == "once" ? 86400 : ($4 == "every" ? $5 : $4) * unit
			file = lab "/period." period
			$0 = "log mandatory on default {"
		}
		file { print >file }
		/^}/ { file = "" }' "$LAB/logger.conf"
}

# repeats METRIC SECONDS FILE: the bytes in a day of a whole that comes again after that time, or as
# rarely as its size and the rate in that source file ask.
repeats() {
	local whole rate

	whole=$(pminfo -f "$1" | wc -c) rate=$(sed -n 's/^#define REPEAT_BYTES_A_SECOND //p' "$TREE/src/$3")
	calc "86400 * ($whole / $2 < $rate ? $whole / $2 : $rate)"
}

# Sets $first, $sample and $day. The groups of each period are logged alone, for one sample and for
# five. The difference is the cost of four, without what an archive holds only once.
log_periods() {
	local period one five each

	first=0 sample=0 day=0
	for period in "$LAB"/period.*; do
		one=$(log_samples "$period" 1)
		five=$(log_samples "$period" 5)
		each=$(calc "(${five% *} - ${one% *}) / 4")
		first=$(calc "$first + ${one% *}")
		sample=$(calc "$sample + ($each > 0 ? $each : 0)")
		day=$(calc "$day + ${one#* } + (${five#* } - ${one#* }) / 4 * (86400 / ${period##*.} - 1)")
	done
	! grep -q infiniband.topology "$LAB/logger.conf" ||
		day=$(calc "$day + $(repeats infiniband.topology.all 600 topo/graph_feed.c)")
}

# While counts keep rising, every whole of the findings differs from the last, and each link has an
# event an hour. Events come faster just after a fault begins, so they are weighed apart.
sick_logging() {
	local first sample day events logged

	choose_groups
	sed -i '/infiniband.history.events/d' "$LAB"/period.*
	log_periods
	! grep -q infiniband.history.findings "$LAB/logger.conf" ||
		day=$(calc "$day + $(repeats infiniband.history.findings 60 findings/finding_feed.c)")
	echo 'log mandatory on default { infiniband.history.events }' >"$LAB/events.conf"
	logged=$(log_samples "$LAB/events.conf" 1)
	events=$(pminfo -f -a "$LAB/archive" infiniband.history.events | sed -n 's,.*\[\([0-9]*\) event records.*,\1,p')
	note log-sick-day "$(calc "($day + ${logged#* } * (1 + 24 * $(count_of finding.severity) / $events)) / 1e6")"
}

default_logging() {
	local first sample day failures=0

	choose_groups
	log_periods
	note log-first "$first"
	note log-sample "$sample"
	note log-day "$(calc "$day / 1e6")"
	log_samples "$LAB/logger.conf" 8 >/dev/null
	pcp-infiniband -a "$LAB/archive" health >&2 || failures=$((failures + 1))
	pcp-infiniband -a "$LAB/archive" events >/dev/null || failures=$((failures + 1))
	pcp-infiniband -a "$LAB/archive" worst >/dev/null || failures=$((failures + 1))
	note log-failures "$failures"
	for _ in 1 2 3; do
		timed log-hosts 0 pcp-infiniband -a "$LAB/archive" --hosts "host[0-$((LEAVES * HOSTS / 10))]"
	done
}

# The time of these two grows with the square of the ports, inside PCP's own programs.
every_port_clients() {
	timed pminfo 0 pminfo -f infiniband
	(! grep -m 3 Error: "$LAB/output")
	echo "log mandatory on 1 sec { ${NUMBERS[*]} }" >"$LAB/numbers.conf"
	timed pmlogger 0 pmlogger -c "$LAB/numbers.conf" -l "$LAB/logger.log" -s 2 "$LAB/numbers"
	same "$(pmprobe -a "$LAB/numbers" infiniband.port.in.bytes | cut -d ' ' -f 2)" "$PORTS" 'ports in the archive'
}

# Running, or waiting for a processor. A client also waits while pmcd and its own libpcp recode.
main_thread_seconds() { awk '{ printf "%f", ($1 + $2) / 1e9 }' "/proc/$(agent_pid)/schedstat"; }

large_fetches() {
	local most many=() before

	most=$(($(sed -n 's/^#define FETCH_VALUES_MAX //p' "$TREE/include/pcp/handlers.h") / PORTS))
	while ((${#many[@]} <= most)); do
		many+=("${NUMBERS[@]}")
	done
	fetched profile "$PORTS" $((PORTS / 10)) "${NUMBERS[@]:0:10}"
	fetched refusal 0 0 "${many[@]:0:most+1}"
	before=$(main_thread_seconds)
	fetched largest $((most * PORTS)) 0 "${many[@]:0:most}"
	note largest-agent "$(calc "$(main_thread_seconds) - $before")"
}

# ours COMMAND...: an attempt that is made only on the large fabric, and not with a baseline.
ours() { [[ $SIZE != large || $TREE != "$ROOT" ]] || attempt "$@"; }

# A discovered fabric: sound, then with a finding for each 1,000 ports, then with a tenth sick.
service() {
	SECONDS=0 # so that the counts of "damage" stay far from saturation
	tally_use service.tally 0
	configure discover
	start_and_count_gaps
	wait_for has health.unjudged '' 0 2>/dev/null
	ours default_logging
	sicken 500
	PATIENCE=300 wait_for has_first_audit
	at_rest '' 6
	attempt command_line
	attempt scrape
	note_memory memory
	attempt sick_tenth
	ours sick_logging
}
