# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Faults for an operator's tools to find, on two leaves of three hosts and two spines.

# shellcheck source=qa/fabric/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../fabric/helpers.bash"

# start [TOPOLOGY-OPTION...]: $PORTS tells how many there are, if the options add cables.
start() {
	lab_init
	fabric 2 2 3 "$@"
	discover 'interval 500ms'
	eventually has_count port.in.bytes "${PORTS:-20}"
}

# keep_rising PORT COUNTER STEP: by that much twenty times a second, without ever saturating.
keep_rising() {
	local counter=$2 limit=250

	[[ $counter == *.* ]] || counter=PortCounters.$counter
	case $counter in
	*Wait) limit=4000000000 ;;
	*Symbol*) limit=60000 ;;
	x.*) limit=$((1 << 60)) ;;
	esac
	# shellcheck disable=SC2016 # for the inner shell
	spawn "rising-$1-$2" bash -c 'while sleep 0.05; do echo "$0=$((++n * $1 % $2))"; done >console' \
		"PerformanceSet \"${1%:*}\"[${1#*:}] ${counter/#x./PortCountersExtended.}" "$3" "$limit"
}

# json EXPRESSION: of Python, about the report r on standard input.
json() { python3 -c 'import json, sys; r = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1"; }

# plain_text FILE: what a page says where no script runs, on one line.
plain_text() {
	python3 -c 'import html, re, sys
text = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", open(sys.argv[1], encoding="utf-8").read(), flags=re.S)
print(*html.unescape(text).split())' "$1"
}

# log_start [GROUP]: pmlogger, five times a second, on the default groups of pmlogconf and this one.
log_start() {
	mkdir -p "$LAB/groups"
	cp -r "$ROOT/share/pmlogconf" "$LAB/groups/infiniband"
	[ -z "${1:-}" ] || sed -i 's/? available/? include/' "$LAB/groups/infiniband/$1"
	pmlogconf -c -d "$LAB/groups" "$LAB/logger.conf" </dev/null
	spawn logger pmlogger -t 0.2 -c logger.conf -l logger.log archive
	samples 2
}

# pmproxy_start: at the address $PMPROXY, with no key server.
pmproxy_start() {
	PMPROXY=127.0.0.1:$(free_port)
	printf '[%s]\nenabled = false\n' redis keys discover pmsearch pmseries >"$LAB/pmproxy.conf"
	spawn pmproxy pmproxy -f -A -U "$(id -un)" -c "$LAB/pmproxy.conf" -h 127.0.0.1 -r "$(free_port)" \
		-i 127.0.0.1 -p "${PMPROXY#*:}" -s "$LAB/pmproxy.socket" -l pmproxy.log
}

sample_count() { pmdumplog "$LAB/archive" infiniband.port.link.up 2>/dev/null | grep -c 'link.up' || true; }
has_samples() { (($(sample_count) >= $1)); }

# samples N: waits until pmlogger has taken that many more.
samples() { wait_for has_samples $(($(sample_count) + $1)); }

# finds STATUS FINDING... [-- OPTION...]: health exits so, and has these findings in this order. A
# finding is written as its cause and its subject, or for a link its cause and its ends, sorted.
finds() {
	local wanted='' status=0 report expected=$1

	shift
	while (($#)) && [ "$1" != -- ]; do
		wanted+=${wanted:+, }$1
		shift
	done
	report=$(pcp-infiniband --json "${@:2}") || status=$?
	same "$status: $(json '", ".join(" ".join([f["cause"]] + (sorted([f["port"], f["peer"]]) if f["peer"] else [f["subject"]]))
		for f in r["findings"])' <<<"$report")" "$expected: $wanted" "findings in: $report"
}

# start_sound [TOPOLOGY-OPTION...]: as start, and waits until every link is judged and healthy.
start_sound() {
	start "$@"
	eventually finds 0
}

# says TEXT OPTION...: the report has it, wherever its lines are broken.
says() { contains "$(pcp-infiniband "${@:2}" 2>&1 | tr -s '\n ' '  ')" "$1"; }

# fits OPTION...: there is a report, and no line of it is wider than 120 columns.
fits() { between 1 "$(pcp-infiniband "$@" | wc -L)" 120 "width of: $(pcp-infiniband "$@")"; }
