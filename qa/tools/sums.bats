# SPDX-License-Identifier: GPL-2.0-or-later
# The counts of a history that is too large for one value, as the commands tell of them.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

# noise LINKS: link n had n + 1 errors, summed from three hours ago until one hour ago.
noise() {
	python3 - "$1" <<-'EOF'
		import sys, time
		HOUR = 3600 * 10**6
		now = int(time.time() * 10**6)
		def line(*fields):
		    text, fnv = "\t".join(map(str, fields)), 0xCBF29CE484222325
		    for byte in text.encode():
		        fnv = (fnv ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
		    print(f"{(fnv ^ fnv >> 32) % 2**32:08x}\t{text}")
		print("pmdaib history 1")
		line("clock", now, now, sys.argv[1])
		for n in range(int(sys.argv[1])):
		    near, far = f"leaf{n}:1", f"host{n}_mlx5_0:1"
		    line("event", "counted", "", n + 1, now - HOUR, now - HOUR, 0, 0, now - 3 * HOUR, 0, n + 1, near, far, f"host{n}",
		         f"{near} <-> {far}", f"had 0 drops and {n + 1} errors within 2 h", f"link:0x{n + 1:016x}:1")
	EOF
}

@test "sums of 50,000 links all come back, and none is claimed for a window that it began before" {
	lab_init
	fabric 2 2 3
	noise 50000 >"$HISTORY"
	chmod 666 "$HISTORY"
	discover 'interval 500ms'
	all_judged
	same "$(pcp-infiniband worst --since 4h --json | json 'len(r["links"]), sum(l["errors"] for l in r["links"])')" \
		"(50000, $((50000 * 50001 / 2)))"
	run -0 --separate-stderr pcp-infiniband worst --since 2h --json
	same "$(json 'r["links"], bool(r["doubt"])' <<<"$output")" '([], True)'
	# shellcheck disable=SC2154 # run sets it
	contains "$stderr" 'some counts are left out'
	run -0 --separate-stderr pcp-infiniband worst --since 2h --hosts host0,absent --json
	contains "$(json 'r["doubt"]' <<<"$output")" 'no adapter of 1 host: absent; '
	says 'before this window' events --since 2h -l 1
	same "$(pcp-infiniband report --since 2h --json | json 'sum(p["errors"] for p in r["periods"]), bool(r["left_out"])')" '(0, True)'
}
