# SPDX-License-Identifier: GPL-2.0-or-later
# The default logging of thousands of open findings. All tests share one archive, in which every
# link has errors from the start, and more of them later.

load helpers
bats_require_minimum_version 1.5.0

LEAVES=40 RADIX=50 LINKS=2000
NOTE='ticket 4711, firmware update of the racks'

# damage COUNT: of every link.
damage() {
	local link commands=()

	for ((link = 0; link < LINKS; link++)); do
		commands+=("PerformanceSet \"leaf$((link / RADIX))\"[$((link % RADIX + 1))] PortCounters.PortRcvErrors=$1")
	done
	sim "${commands[@]}"
}

all_say() { same "$(pminfo -f infiniband.finding.what | grep -c "\"$1 receive")" $LINKS; }
has_logged() { (($(pmdumplog "$LAB/archive" infiniband.health.links 2>/dev/null | grep -c 'value [0-9]') >= $1)); }
logged() { wait_for has_logged $(($(pmdumplog "$LAB/archive" infiniband.health.links 2>/dev/null | grep -c 'value [0-9]') + $1)); }

setup_file() {
	lab_init
	fabric $LEAVES 48 2
	discover 'interval 2s'
	wait_for has health.links '' $LINKS
	all_judged
	damage 25
	wait_for all_say 25
	pcp-infiniband ack leaf{10..29}:{1..50} --note "$NOTE" >/dev/null
	mkdir "$LAB/groups"
	cp -r "$ROOT/share/pmlogconf" "$LAB/groups/infiniband"
	pmlogconf -c -d "$LAB/groups" "$LAB/logger.conf" </dev/null
	spawn logger pmlogger -t 0.5 -c logger.conf -l logger.log archive
	logged 2
	damage 70
	wait_for all_say 70
	pcp-infiniband ack host7 --note 'new cable'
	pcp-infiniband clear host8
	logged 2
	LATE=$(pcp-infiniband -a "$LAB/archive" --json | json '"%.3fsec" % (r["end"] - r["start"])')
	export LATE
	logged 4
	stop logger
}

teardown_file() { lab_end; }

@test "a sample of thousands of findings is small, though their counts rise" {
	local samples

	# The first sample has the wholes, and the acknowledgements have one more when they change.
	same "$(pmdumplog "$LAB/archive" infiniband.history.acks | grep -c 'value "whole')" 2
	# Events are a matter of time, and not of samples.
	printf 'infiniband.%s\n' health history.findings topology subnet >"$LAB/kept"
	! pminfo -a "$LAB/archive" infiniband.finding 2>/dev/null || fail 'each finding is logged'
	! pminfo -a "$LAB/archive" infiniband.ack 2>/dev/null || fail 'each acknowledgement is logged'
	pmlogextract -c "$LAB/kept" "$LAB/archive" "$LAB/all"
	pmlogextract -c "$LAB/kept" -s 2 "$LAB/archive" "$LAB/first"
	samples=$(pmdumplog "$LAB/all" infiniband.health.links | grep -c 'value [0-9]')
	between 100 $((($(cat "$LAB"/all.* | wc -c) - $(cat "$LAB"/first.* | wc -c)) / (samples - 2))) 5000 'bytes in a sample'
}

@test "a window long after the last whole has each finding that was open, as it then stood" {
	run -1 pcp-infiniband -a "$LAB/archive" -S "$LATE" --json
	same "$(json 'len(r["findings"]), [f["host"] for f in r["findings"] if f["acknowledged"] and f["host"] == "host7" or f["host"] == "host8"]' <<<"$output")" \
		"($((LINKS - 1)), ['host7'])"
	same "$(json '[sum(a["note"][:3] == word for f in r["findings"] for a in f["acks"]) for word in ("new", "tic")]' <<<"$output")" '[1, 1000]'
	same "$(json 'sum(f["acknowledged"] for f in r["findings"])' <<<"$output")" 1001
}

@test "a part that was cut out without the whole is not healthy" {
	pmlogextract -S "$LATE" "$LAB/archive" "$LAB/cut"
	finds 2 -- -a "$LAB/cut"
	says 'some open findings are missing' -a "$LAB/cut"
}
