# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the fabric tests share. A METRIC is named without "infiniband.", and a PORT of the
# simulated fabric as NODE:NUMBER, with the node names of qa/lab/topology.

# shellcheck source=qa/lab/lab.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lab/lab.sh"

# The tests of one file may share a lab.
export BATS_NO_PARALLELIZE_WITHIN_FILE=true

# --- Assertions

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# same GOT EXPECTED [WHAT]: an empty expectation means that the oracle failed.
same() {
	[[ -n $2 && $1 == "$2" ]] || fail "${3:-values differ}" "     got: $1" "expected: $2"
}

# between LOW GOT HIGH [WHAT]: for numbers with or without a fraction.
between() {
	awk -v low="$1" -v got="$2" -v high="$3" \
		'BEGIN { exit !(low != "" && got ~ /^[0-9]/ && low + 0 <= got + 0 && got + 0 <= high + 0) }' ||
		fail "${4:-out of range}" "     got: $2" "expected: $1 to $3"
}

# contains TEXT PART
contains() { [[ $1 == *"$2"* ]] || fail "no \"$2\" in:" "$1"; }

# --- The agent's side

# values METRIC [PMINFO-OPTION...]: a line "INSTANCE<tab>VALUE" for each, from one fetch.
values() {
	pminfo -f "${@:2}" "infiniband.$1" |
		sed -nE 's/^ +(inst \[[0-9]+ or "([^"]*)"\] )?value /\2\t/; T; s/\t"(.*)"$/\t\1/; p'
}

# value METRIC [INSTANCE]: prints nothing if there is none.
value() { values "$1" | awk -F '\t' -v name="${2:-}" '$1 == name { print $2 }'; }

# instances METRIC: the names that have a value, sorted, on one line.
instances() { values "$1" | cut -f 1 | LC_ALL=C sort | paste -sd ' '; }

# has METRIC INSTANCE VALUE
has() { same "$(value "$1" "$2")" "$3" "$1[$2]"; }

# has_none METRIC INSTANCE: a dead agent or a misspelt metric does not pass.
has_none() {
	local got

	agent_answers || fail "the agent does not answer" || return
	pminfo "infiniband.$1" >/dev/null || return
	got=$(value "$1" "$2")
	[ -z "$got" ] || fail "$1[$2] should have no value, but is $got"
}

# eventually ASSERTION...: waits until it holds, and shows its complaint if it never does.
eventually() { wait_for "$@" 2>/dev/null || "$@"; }

# becomes METRIC INSTANCE VALUE
becomes() { eventually has "$@"; }

# Waits until the agent has no doubt left, of a link or of the whole.
all_judged() { becomes health.doubts '' 0 && becomes health.unjudged '' 0; }

# has_instances METRIC NAME...: in the order of "instances".
has_instances() { same "$(instances "$1")" "${*:2}" "instances of $1"; }

agent_answers() { [ -n "$(value agent.version)" ]; }

# The host thread reads the config a moment after the agent has answered pmcd.
agent_ready() { eventually has agent.config_errors '' "${1:-0}"; }

# A line for each metric, in the form of qa/formats/descriptors.
descriptors() {
	pminfo -md infiniband | awk -v RS= '{ gsub(/\n */, " "); print }' | sed -E '
		s/ PMID:| Data Type:| +InDom:| 0x[0-9a-f]+| Semantics:| +Units://g
		s/(32|64)-bit unsigned int/U\1/; s/(32|64)-bit int/\1/; s/string/STRING/; s/  +/ /g'
}

# log_count PATTERN, logs TIMES PATTERN
log_count() { grep -acE -- "$1" "$AGENT_LOG" || true; }
logs() { same "$(log_count "$2")" "$1" "lines with \"$2\" in: $(cat "$AGENT_LOG")"; }

# pmcd logs a clean-up for each agent that it gives up on.
never_dropped() { ! grep -a 'Cleanup "infiniband"' "$PCP_DIR/var/log/pcp/pmcd/pmcd.log" && agent_answers; }

is_sanitized() { nm "$BUILD/pmdaib" | grep -E '__[at]san_init' >/dev/null; }

# listed PORT...: config lines that monitor each under that name.
listed() {
	local port

	for port; do
		echo "$port $(guid_of "$port") ${port#*:} via ibsim0:1"
	done
}

# watch_ports PORT...: starts the agent on these and the local port, and waits until it reads them.
# Lines for the config can be given in $SETTINGS.
watch_ports() {
	local port

	configure local "${SETTINGS:-}" "$(listed "$@")"
	# shellcheck disable=SC2119 # no options
	agent_start
	for port in ibsim0:1 "$@"; do
		becomes port.reachable "$port" 1 || return
	done
}

# --- The fabric's side

# guid_of PORT: the port GUID in the topology file. All ports of a switch have the same.
guid_of() {
	local kind guid

	read -r kind guid < <(awk -F '[=\t]' -v node="\"${1%:*}\"" \
		'/^(ca|rt|switch)guid=/ { guid = $2 } /^(Ca|Rt|Switch)\t/ && $2 ~ node { print $1, guid }' \
		"$LAB/topology")
	[ "$kind" = Switch ] || guid=$((guid + ${1#*:}))
	printf '0x%016x\n' "$guid"
}

# inject PORT COUNTER=VALUE...: by perfquery's names. "x." in front means the 64-bit one.
inject() {
	local port=$1 setting commands=()

	for setting in "${@:2}"; do
		[[ $setting == *.* ]] || setting=PortCounters.$setting
		commands+=("PerformanceSet \"${port%:*}\"[${port#*:}] ${setting/#x./PortCountersExtended.}")
	done
	sim "${commands[@]}"
}

# field NAME: its value in the "Name:....value" lines of infiniband-diags.
field() { sed -n "s/^$1:\\.*//p"; }

# hardware PORT COUNTER: what perfquery reads, with the names of "inject".
hardware() {
	local wide=()

	[[ $2 != x.* ]] || wide=(-x)
	ib perfquery "${wide[@]}" -G "$(guid_of "$1")" "${1#*:}" | field "${2#x.}"
}

# hardware_has PORT COUNTER VALUE
hardware_has() { same "$(hardware "$1" "$2")" "$3" "perfquery's $2 of $1"; }

# portinfo PORT [FIELD], nodeinfo PORT FIELD: what smpquery reads.
portinfo() {
	ib smpquery -G portinfo "$(guid_of "$1")" "${1#*:}" | if [ $# = 2 ]; then field "$2"; else cat; fi
}

nodeinfo() { ib smpquery -G nodeinfo "$(guid_of "$1")" | field "$2"; }

default_guid_strings() {
	# shellcheck disable=SC2016 # for make to expand
	env -u PCP_DIR -u MAKEFLAGS -u GUID_STRINGS make -s --no-print-directory -C "$ROOT" \
		--eval 'guid-strings: ; @echo $(GUID_STRINGS)' guid-strings
}

# as_guid NUMBER: as this build's GUID metrics show it.
as_guid() {
	if [ "${GUID_STRINGS:-$(default_guid_strings)}" = 1 ]; then
		printf '%016x\n' "$1" | sed -E 's/(....)(....)(....)/\1:\2:\3:/'
	else
		printf '%u\n' "$1"
	fi
}

# --- Discovery

# discover LINE...: starts the agent on "discover" and these lines, and waits for its first round.
discover() {
	configure discover "$@"
	# shellcheck disable=SC2119 # no options
	agent_start
	PATIENCE=200 wait_for has_done_rounds 1
}

has_done_rounds() { between "$1" "$(value agent.discoveries)" 1e9 2>/dev/null; }

# rounds N: waits for N whole rounds of discovery, and the rest of the one under way.
rounds() { wait_for has_done_rounds $(($(value agent.discoveries) + $1 + 1)); }

# those METRIC VALUE: the instances that have it, sorted, on one line.
those() { values "$1" | awk -F '\t' -v value="$2" '$2 == value { print $1 }' | LC_ALL=C sort | paste -sd ' '; }

# only METRIC VALUE NAME...
only() { same "[$(those "$1" "$2")]" "[${*:3}]" "instances with $1 = $2"; }

count_of() { pmprobe "infiniband.$1" | cut -d ' ' -f 2; }
has_count() { same "$(count_of "$1")" "$2" "values of $1"; }

# Both print "GUID PORT LID WIDTH SPEED PEER-GUID PEER-PORT" for each linked port.
their_cables() {
	ib ibnetdiscover -p | awk '$7 == "-" { print $4, $3, $2, $5 + 0, $6, $11, $10 }' | LC_ALL=C sort
}

our_cables() {
	{
		pminfo -l infiniband.port.number | sed -nE 's/^ *inst \[([0-9]+) .*"guid":"([^"]*)".*/\1 \2/p'
		pminfo -f infiniband.port.{number,lid,linkwidth,link.generation,peer.guid,peer.number} |
			sed -nE 's/^ *inst \[([0-9]+) .* value "?([^"]*)"?$/\1 \2/p'
	} | awk '{ line[$1] = line[$1] " " $2 } END { for (id in line) print substr(line[id], 2) }' | LC_ALL=C sort
}

same_cables() { our_cables | diff "$LAB/cables" - | head -n 20 | (! grep .); }
