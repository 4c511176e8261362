# SPDX-License-Identifier: GPL-2.0-or-later
# pcp-infiniband report: what it gathers. page.bats has what a browser makes of it.

load helpers
bats_require_minimum_version 1.5.0

MARKUP='</script><img src=x.png><!--&lt;'
SHADES='leaf0:4=healed leaf1:2=warning leaf1:5=critical script_img_src_x.png_--_lt:2=critical spine0:1=healed 9'

# The switch's trap may be routed over the very cable that is out, so OpenSM is told to sweep.
recable() {
	sim "$1"
	kill -HUP "$(pid_of opensm)"
}

# On a busy machine any sample may find a link's reading too old, so the archive is copied when its last does not.
keep_archive() {
	mkdir -p "$LAB/kept"
	cp "$LAB"/archive.{index,0,meta} "$LAB/kept"
	is_shaded -a "$LAB/kept/archive"
}

# One lab: a slow link, a cable that was pulled and put back, one that stays out, and a port that waits.
setup_file() {
	start --cable host4:1 leaf1:2 1xSDR --describe spine1 "$MARKUP"
	all_judged
	log_start traffic
	recable 'Unlink "leaf0"[4]'
	becomes finding.severity leaf0:4::down 2
	recable 'ReLink "leaf0"[4]'
	eventually has_none finding.severity leaf0:4::down
	eventually says '1 link with drops' worst --since 1h
	recable 'Unlink "leaf1"[5]'
	becomes finding.severity leaf1:5::down 2
	eventually keep_archive
	stop logger
	cp "$LAB"/kept/* "$LAB"
	keep_rising leaf0:1 PortXmitWait 1000
}

teardown_file() { lab_end; }

# shades OPTION...: the ports of the map that are not sound, and then how many are.
shades() {
	pcp-infiniband report --json "$@" | json '(lambda m: " ".join(
		["%s:%d=%s" % (n["name"], p[0], m["states"][p[1]]) for n in m["nodes"] for p in n["ports"]
			if m["states"][p[1]] not in ("sound", "unused")] +
		[str(sum(m["states"][p[1]] == "sound" for n in m["nodes"] for p in n["ports"]))]))(r["map"])'
}

is_shaded() { same "$(shades "$@")" "$SHADES"; }

@test "the map marks both ends of each fault, open or healed, live and in an archive" {
	eventually is_shaded
	is_shaded -a "$LAB/archive"
}

# The archive, and a few more samples that seem to be of an hour later.
resume_archive() {
	rm -f "$LAB"/{more,later,gap}.*
	pmlogger -t 0.2 -s 4 -c "$LAB/logger.conf" -l "$LAB/more.log" "$LAB/more"
	echo 'global { time -> +01:00:00 }' >"$LAB/shift"
	pmlogrewrite -c "$LAB/shift" "$LAB/more" "$LAB/later"
	pmlogextract "$LAB"/{archive,later,gap}
	is_shaded -a "$LAB/gap"
}

@test "a gap in an archive is told, and puts the map in doubt only if it lasts to the end" {
	eventually resume_archive
	pcp-infiniband report -a "$LAB/gap" --output "$LAB/gap.html"
	contains "$(plain_text "$LAB/gap.html")" 'Not known: nothing was logged from'
	same "$(shades -a "$LAB/gap" -T 30min | awk '{ print $NF }')" 0
	same "$(shades -a "$LAB/gap" -T 3h | awk '{ print $NF }')" 0
}

@test "a finding that some samples lack is not healed if later ones have it" {
	echo 'global { time -> +01:00:00 }' >"$LAB/shift"
	pmlogrewrite -c "$LAB/shift" "$LAB/archive" "$LAB/again"
	pmlogextract "$LAB"/{archive,again,twice}
	is_shaded -a "$LAB/twice"
}

@test "the timeline and the worst links have the drops, and the map has the wait" {
	pcp-infiniband report --json >"$LAB/json"
	same "$(json 'round(r["end"] - r["start"]), r["links"], r["sick"], sum(p["critical"] for p in r["periods"])' <"$LAB/json")" \
		'(604800, 10, 2, 2)'
	same "$(json '[l["drops"][-1] for l in r["worst"] if "leaf0:4" in l["where"]]' <"$LAB/json")" '[1]'
	same "$(json '[(n["name"], p[0]) for n in r["map"]["nodes"] for p in n["ports"] if p[3]]' <"$LAB/json")" "[('leaf0', 1)]"
	same "$(pcp-infiniband report -a "$LAB/archive" -l 1 --json | json 'len(r["findings"]), len(r["events"]), r["open"]["warning"]')" '(1, 1, 1)'
}

@test "an archive that is too short to judge has no sound port" {
	echo "log mandatory on once { $(grep -h '^[[:space:]]*infiniband' "$ROOT"/share/pmlogconf/{findings,links,names}) }" |
		pmlogger -l "$LAB/short.log" -s 1 "$LAB/short"
	same "$(shades -a "$LAB/short" | awk '{ print $NF }')" 0
}

@test "an archive with no metric of ports still gives the findings" {
	echo 'log mandatory on 200 msec { infiniband.finding infiniband.health infiniband.history.events }' |
		pmlogger -l "$LAB/bare.log" -s 3 "$LAB/bare"
	same "$(pcp-infiniband report -a "$LAB/bare" --json | json '[f["cause"] for f in r["findings"]], r["map"]["nodes"]')" \
		"(['down', 'degraded'], [])"
}

@test "a terminal is told to send the page to a file" {
	run -2 script -qec 'pcp-infiniband report' /dev/null </dev/null
	contains "$output" 'report >week.html'
}

@test "the HTML itself has the verdict and the findings, and markup in a description stays text" {
	pcp-infiniband report -a "$LAB/archive" >"$LAB/page.html"
	run -0 plain_text "$LAB/page.html"
	contains "$output" '2 faults need attention'
	contains "$output" 'warning leaf1:2 <-> host4_mlx5_0:1 degraded'
	contains "$output" 'To do: reseat the cable'
	run -1 grep -cF "$MARKUP" "$LAB/page.html"
	contains "$(<"$LAB/page.html")" "${MARKUP//</\\u003c}"
}

@test "time that the agent or the archive did not watch is in no figure" {
	local before now

	before=$(values health.watched_since | cut -f 2)
	pcp-infiniband report --json >"$LAB/json"
	now=$(json 'r["end"]' <"$LAB/json")
	same "$(json "abs(r['tally']['watched'] - ($now - $before)) < 0.01, r['tally_before']['availability']" <"$LAB/json")" '(True, None)'
	pcp-infiniband report -a "$LAB/archive" -T 1h --json >"$LAB/json"
	same "$(json '0 < r["tally"]["watched"] < 600, round(r["end"] - r["start"])' <"$LAB/json")" '(True, 3600)'
}

@test "--output replaces the file whole, through a link and with its mode, and nothing else" {
	mkdir "$LAB/www"
	echo old >"$LAB/www/page"
	chmod 640 "$LAB/www/page"
	ln "$LAB/www/page" "$LAB/held"
	ln -s www/page "$LAB/link"
	run -0 pcp-infiniband report -a "$LAB/archive" --output "$LAB/link"
	same "$output$(<"$LAB/held") $(stat -c %a "$LAB/www/page") $(ls -A "$LAB/www") $(tail -n 1 "$LAB/www/page")" 'old 640 page </html>'

	mkfifo "$LAB/fifo"
	run -2 pcp-infiniband report -a "$LAB/archive" --output "$LAB/fifo"
	contains "$output" 'no regular file'
	run -2 pcp-infiniband report --output "$LAB/no/page" --refresh 1s
	contains "$output" "cannot replace $LAB/no/page: No such file"
	run -2 pcp-infiniband report --refresh 1s
	contains "$output" 'name one with --output'
	run -2 pcp-infiniband report -a "$LAB/archive" --output "$LAB/link" --refresh 1s
	contains "$output" 'cannot work on an archive'
}

@test "a write that is cut short leaves the old file, and no draft" {
	mkdir "$LAB/full"
	echo old >"$LAB/full/page"
	run -2 bash -c 'trap "" XFSZ; ulimit -f 8; exec "$@"' - pcp-infiniband report -a "$LAB/archive" --output "$LAB/full/page"
	contains "$output" 'File too large'
	same "$(<"$LAB/full/page") $(ls -A "$LAB/full")" 'old page'
}

# week OPTION [FROM:TO...]: the report on qa/tools/week, which has 132 links.
week() {
	"$ROOT/qa/tools/week" 6 2 20 0 "${@:2}" >"$LAB/snapshot"
	SNAPSHOT=$LAB/snapshot cli-given report -a "$ROOT/qa/formats/v1.archive" --since 7d "$1"
}

figures() { json '[[t[k] for k in ("watched", "lost", "raised", "ended", "timed", "repair_median", "drops", "errors")] for t in (r["tally"], r["tally_before"])]'; }

@test "availability and time to repair, for a week and the one before, count only watched time" {
	# 22 links for an hour, one of them for half an hour more, one for 10 minutes, and one for 2 hours.
	same "$(week --json | figures)" '[[604800, 88800, 7, 3, 3, 3600, 3, 99], [604800, 14400, 1, 1, 1, 14400, 1, 7]]'
	week --output="$LAB/week.html"
	contains "$(plain_text "$LAB/week.html")" 'Availability of links 99.88% 99.981% worse'
	contains "$(plain_text "$LAB/week.html")" 'not even a broken route or a dead subnet manager'
	contains "$(plain_text "$LAB/week.html")" 'Faults raised 7 1 +6'

	# The watch begins half way through the leaf's outage, but for an hour of the week before.
	same "$(week --json 1209600:1206000 430200:0 | figures)" '[[430200, 49200, 7, 3, 2, 2100, 3, 99], [3600, 0, 1, 1, 0, None, 1, 7]]'
	week --output="$LAB/week.html" 1209600:1206000 430200:0
	contains "$(plain_text "$LAB/week.html")" 'Faults raised at least 7 at least 1 Faults ended'
	contains "$(plain_text "$LAB/week.html")" 'Too little was watched to compare'
}

# Of the finding, the timeline, the week and the worst links.
error_figures() {
	pcp-infiniband report --json | json '"%s %d %d %d" % (*[f["text"].split(": ")[1].split()[0] for f in r["findings"] if f["cause"] == "errors"],
		sum(p["errors"] for p in r["periods"]), r["tally"]["errors"], sum(sum(l["errors"]) for l in r["worst"]))'
}

has_errors() { same "$(error_figures)" "$1 $1 $1 $1"; }

# Last, since it adds a finding. Only the first three rises, and then one every 15 s or more, get an event at once.
@test "the timeline, the figures and the worst links have as many errors as an open finding" {
	local count

	for count in 100 101 102 103 104 105; do
		inject host2:1 "PortRcvErrors=$count"
		eventually has_errors $count
		pminfo -f infiniband.history.pending >>"$LAB/pending"
	done
	# Had each try waited for the next event, it would prove nothing.
	grep -q 'event record' "$LAB/pending"
	same "$(pcp-infiniband worst --since 1h --json | json 'sum(l["errors"] for l in r["links"])')" 105

	# A report reads the counters itself, a moment before it takes the verdict.
	keep_rising host2:1 PortRcvErrors 1
	for _ in 1 2 3; do
		count=$(error_figures)
		same "$count" "${count##* } ${count##* } ${count##* } ${count##* }"
	done
}
