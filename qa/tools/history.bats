# SPDX-License-Identifier: GPL-2.0-or-later
# Findings and events after the fact: across a restart, and from archives that hold nothing else.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

# log_findings NAME PERIOD: pmlogger, on pmlogconf's group of findings alone.
log_findings() {
	echo "log mandatory on $2 sec { $(grep '^[[:space:]]*infiniband' "$ROOT/share/pmlogconf/findings") }" >"$LAB/logger.conf"
	ARCHIVE=$LAB/$1
	spawn logger pmlogger -c logger.conf -l logger.log "$1"
	logged 1
}

logged_count() { pmdumplog "$ARCHIVE" infiniband.health.links 2>/dev/null | grep -c 'health.links' || true; }
has_logged() { (($(logged_count) >= $1)); }
# logged N: waits until pmlogger has taken that many more samples.
logged() { wait_for has_logged $(($(logged_count) + $1)); }

# An offset for -S that lies between the last two samples. One from the archive's end would not do:
# that is the time at which pmlogger was stopped, which on a busy machine is well after its last sample.
before_last_sample() {
	TZ=UTC pmdumplog "$ARCHIVE" | awk -F '[: ]' '
		/^[0-9][0-9]:/ { time = $1 * 3600 + $2 * 60 + $3; if (!records++) start = time }
		/health.links\)/ { before = last; last = (time - start + 86400) % 86400 }
		END { printf "%.3fsec\n", (before + last) / 2 }'
}

# pmlogger is held between two samples, so that its period is longer than the faults, however slow they are.
@test "faults between two samples read the same live, after kill -9, and from the archive" {
	local began ended

	start_sound
	log_findings night 1
	kill -STOP "$(pid_of logger)"
	began=$EPOCHREALTIME
	sim 'Unlink "leaf0"[5]'
	eventually finds 1 'down leaf0:5 spine1:1'
	sim 'ReLink "leaf0"[5]'
	eventually finds 0
	ended=$EPOCHREALTIME
	sim 'Unlink "leaf1"'
	eventually finds 1 'switch_down leaf1'
	sim 'ReLink "leaf1"'
	eventually finds 0
	inject host2:1 PortRcvErrors=25
	eventually finds 1 'errors host2_mlx5_0:1 leaf0:3'
	pcp-infiniband clear host2
	eventually finds 0
	rounds 8
	kill -CONT "$(pid_of logger)"
	logged 2
	stop logger
	pcp-infiniband events | sed 1d >"$LAB/live"
	same "$(grep -cE '(critical|warning|ended) +(down|switch_down|errors):' "$LAB/live")" 6 "$(cat "$LAB/live")"

	same "$(pcp-infiniband events -a "$ARCHIVE" 2>/dev/null | sed 1d)" "$(cat "$LAB/live")"
	pmdumplog "$ARCHIVE" infiniband.history.findings >"$LAB/sampled"
	grep -q history.findings "$LAB/sampled"
	run ! grep :: "$LAB/sampled"
	finds 1 'switch_down leaf1' 'down leaf0:5 spine1:1' 'errors host2_mlx5_0:1 leaf0:3' -- -a "$ARCHIVE"
	same "$(pcp-infiniband -a "$ARCHIVE" --json | json "[$began - 1 < f['since'] < f['until'] < $ended for f in r['findings']]")" \
		'[False, True, False]'
	says ' to ' -a "$ARCHIVE"
	same "$(pcp-infiniband worst -a "$ARCHIVE" --since 1h --json 2>/dev/null | json '[l["errors"] for l in r["links"] if l["errors"]]')" '[25]'

	kill -KILL "$(agent_pid)"
	agent_restart
	eventually finds 0
	same "$(pcp-infiniband events | sed 1d)" "$(cat "$LAB/live")"
	same "$(pcp-infiniband events -l 1 | sed 1d)" "$(tac "$LAB/live" | sed '/^[0-9]/q' | tac)"
}

@test "a window has what was open at any time in it, and nothing from before or after" {
	local calm mended

	start_sound
	log_findings day 1
	logged 2
	calm=$(pcp-infiniband -a "$ARCHIVE" --json | json 'r["end"] - r["start"]')
	logged 1
	sim 'Unlink "leaf0"[5]'
	eventually finds 1 'down leaf0:5 spine1:1'
	logged 2
	finds 1 'down leaf0:5 spine1:1' -- -a "$ARCHIVE" -S -1.5sec
	says since -a "$ARCHIVE"
	sim 'ReLink "leaf0"[5]'
	eventually finds 0
	logged 1
	mended=$(pcp-infiniband -a "$ARCHIVE" --json | json 'r["end"] - r["start"]')
	logged 3
	stop logger
	finds 1 'down leaf0:5 spine1:1' -- -a "$ARCHIVE"
	finds 0 -- -a "$ARCHIVE" -T "${calm}sec"
	finds 0 -- -a "$ARCHIVE" -S "${mended}sec"
	says '0 events' events -a "$ARCHIVE" -S "${mended}sec"
	says '2 events' events -a "$ARCHIVE" leaf0
}

@test "one sample, a gap or a dead agent is never healthy, and a cut record costs only itself" {
	start_sound
	log_findings first 1
	logged 3
	stop logger
	finds 0 -- -a "$LAB/first"
	finds 2 -- -a "$LAB/first" -S "$(before_last_sample)"
	says 'only one sample' -a "$LAB/first" -S "$(before_last_sample)"

	rounds 6
	log_findings second 1
	logged 2
	finds 0 -- -a "$LAB/second"
	finds 2 -- -a "$LAB/first,$LAB/second"
	says 'nothing was logged from' -a "$LAB/first,$LAB/second"

	kill -KILL "$(agent_pid)"
	logged 2
	stop logger
	finds 2 -- -a "$LAB/second"
	says 'the agent gave no values' -a "$LAB/second"

	truncate -s -30 "$LAB/first.0"
	run -0 --separate-stderr pcp-infiniband -a "$LAB/first"
	contains "$output" '10 links healthy'
	contains "$stderr" 'cut short'
}

@test "an event that two archives both hold is shown once" {
	start_sound
	pcp-infiniband ack leaf1 --note 'new fans'
	log_findings first 1
	stop logger
	log_findings second 1
	stop logger
	same "$(pcp-infiniband events -a "$LAB/first,$LAB/second" 2>/dev/null | grep -c 'new fans')" 1
}
