# SPDX-License-Identifier: GPL-2.0-or-later
# The report's page in Chromium: a made-up week, and a wall on the modelled fabric.

load ../host/helpers
bats_require_minimum_version 1.5.0

# made_up NAME [FROM:TO...]
made_up() {
	"$ROOT/qa/tools/week" 6 2 20 300 "${@:2}" >"$LAB/$1.snapshot"
	SNAPSHOT=$LAB/$1.snapshot cli-given report -a "$ROOT/qa/formats/v1.archive" -Z UTC --since 7d --output "$LAB/$1.html"
}

setup_file() {
	type chromium pdftotext &>/dev/null || return 0
	host_init
	browser_start
	MOCK_WORN=1 model mlx5_0:1
	device mlx5_0 InfiniBand
	configure discover 'interval 500ms' 'collect cable'
	agent_start
	made_up week
	made_up gaps 518400:432000 345600:0
	mkdir "$LAB/www"
	export WALL=$LAB/www/wall.html WEB_PORT
	WEB_PORT=$(free_port)
	spawn web python3 -m http.server --bind 127.0.0.1 "$WEB_PORT"
}

setup() { [ -n "${WALL:-}" ] || skip 'Chromium or pdftotext is not installed; run qa/lab/setup browser'; }
teardown_file() { lab_end; }

scene() { "$ROOT/qa/tools/page_scenes" "$@"; }
at_each_width() { for width in 390 768 1280; do scene "$1" "$width" || return; done; }
on_the_web() { echo "http://127.0.0.1:$WEB_PORT/www/wall.html"; }

wall_start() {
	[ ! -f "$LAB/wall.pid" ] || return 0
	eventually has finding.severity leaf0:2::module 1
	spawn wall pcp-infiniband report --output "$WALL" --refresh 1s
	wait_for grep -qs 'To do:' "$WALL"
}

@test "a search puts exact matches first, marks the port, says what to do, and narrows the page" { at_each_width searching; }
@test "a search takes Slurm's lists and ranges, puts the worst first, and says what it did not find" { scene ranges; }
@test "names are found as the page prints them" { scene every_name; }
@test "a click or a tap opens the ticket of a port, a switch or a host, in which markup stays text" { at_each_width tickets; }
@test "the keyboard alone searches, chooses a port and opens its ticket" { at_each_width keyboard; }
@test "Back undoes a view and a search, and the controls follow" { scene back; }
@test "use and wait are ranked, with their figures" { scene ranks; }
@test "dead and acknowledged cables are among the worst, a root has its tree, and gaps are shaded" { scene week; }
@test "print has the events, and says how many it leaves out" { at_each_width printing; }

@test "the open page follows its file, on the disk and on a web server, and keeps the reader's place" {
	local serial

	wall_start
	serial=$(value port.cable.serial leaf0:2 | tr -d '"')
	scene refresh "$WALL" 390 "$serial"
	scene refresh "$(on_the_web)" 768 "$serial"
	scene refresh "$WALL" 1280 "$serial"
}

@test "with no script, the wall has its findings and says when it was written" {
	wall_start
	scene no_script "$WALL"
}

@test "it turns stale while its file cannot be loaded, and the command goes on" {
	wall_start
	scene file_goes "$(on_the_web)"
}

@test "it turns stale when the agent or pmcd stops, and comes back with them" {
	local viewer

	wall_start
	scene agent_stops "$WALL"
	pmcd_stop
	wait_for grep -q 'cannot reach pmcd' "$WALL"
	scene trouble_shows "$WALL" 'cannot reach pmcd' 3>&- &
	viewer=$!
	wait_for test -e "$LAB/seen"
	agent_start
	wait "$viewer"
	same "$(grep -c 'the page says so' "$LAB/wall.out") $(grep -c 'can be read again' "$LAB/wall.out")" '1 1'
}

# Last, since the command then allows for slow rounds for a while.
@test "it turns stale when the command stops, and is never green on old data, whatever the clock" {
	wall_start
	scene command_stops "$WALL"
}
