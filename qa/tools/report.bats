# SPDX-License-Identifier: GPL-2.0-or-later
# pcp-infiniband report: what it gathers, and what a browser makes of it.

load helpers
bats_require_minimum_version 1.5.0

MARKUP='</script><img src=x.png><!--&lt;'

# The switch's trap may be routed over the very cable that is out, so OpenSM is told to sweep.
recable() {
	sim "$1"
	kill -HUP "$(pid_of opensm)"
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
	all_judged
	samples 2
	stop logger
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

@test "the map marks both ends of each fault, open or healed, live and in an archive" {
	local expected='leaf0:4=healed leaf1:2=warning leaf1:5=critical script_img_src_x.png_--_lt:2=critical spine0:1=healed 9'

	same "$(shades)" "$expected"
	same "$(shades -a "$LAB/archive")" "$expected"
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

@test "Chromium draws it with no error and no request, and markup in a description stays text" {
	command -v chromium >/dev/null || skip 'Chromium is not installed; run qa/lab/setup browser'
	pcp-infiniband report -a "$LAB/archive" >"$LAB/page.html"
	# The page's policy refuses every request and logs it. This picture, the only one, shows that.
	echo '<img src="control.png">' >>"$LAB/page.html"
	browse "$LAB/page.html" --dump-dom >"$LAB/dom"
	run -0 grep -a ':CONSOLE' "$LAB/chromium.out"
	same "${#lines[@]}" 1 "lines in the console: $output"
	[[ $output == *control.png*'Content Security Policy'* ]]

	python3 - "$LAB/dom" "$MARKUP" <<-'END'
		import html.parser, sys
		tags, texts = [], []
		parser = html.parser.HTMLParser()
		parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
		parser.handle_data = texts.append
		parser.feed(open(sys.argv[1], encoding="utf-8").read())
		assert ("main", {}) in tags and "2 faults need attention" in texts, texts[:20]
		assert [a["src"] for _, a in tags if "src" in a] == ["control.png"]
		assert sys.argv[2] in [a.get("title") for _, a in tags]
		assert sum(a.get("class") == "node" for _, a in tags) == 4
	END
}
