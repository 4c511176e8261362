# SPDX-License-Identifier: GPL-2.0-or-later
# One fabric split between three hosts, and brought together by pmlogger and Redis.

load helpers

setup() { lab_init; }
teardown() { lab_end; }

names() { values port.in.bytes | cut -f 1 | sort; }
all_read() { [ "$(count_of port.in.bytes)" = "$(count_of port.number)" ]; }

# Debian's server is this same program under another name; its package would start a service.
redis_start() {
	REDIS_PORT=$(free_port)
	ln -s "$(command -v redis-server || command -v redis-check-rdb)" "$LAB/redis-server"
	spawn redis ./redis-server --bind 127.0.0.1 --port "$REDIS_PORT" --save ''
	wait_for redis-cli -p "$REDIS_PORT" ping 2>/dev/null
	printf '[%s]\nenabled = true\n' redis keys pmseries >"$LAB/pmseries.conf"
}

series() { pmseries -c "$LAB/pmseries.conf" -h 127.0.0.1 -p "$REDIS_PORT" "$@"; }

@test "each port is polled by one shard, under its unsharded name, and pmseries has them all" {
	local k

	fabric 4 2 6 --describe host5 twin --describe host11 twin --describe host20 twin
	discover
	eventually has_count port.in.bytes 64
	names >"$LAB/whole"
	pmcd_stop
	redis_start
	echo 'log mandatory on 100 msec { infiniband.port.in.bytes }' >"$LAB/logger.conf"
	for k in 1 2 3; do
		use_pcp "shard$k"
		SIM_HOST=host$((6 * k)) PMCD_NAME=collector$k discover "shard $k/3"
		wait_for all_read
		names | tee -a "$LAB/shards" | grep -c . >/dev/null
		pmlogger -c "$LAB/logger.conf" -l "$LAB/logger.log" -s 2 "$LAB/archive$k" 3>&-
		series --load "$LAB/archive$k"
	done
	sort "$LAB/shards" | diff "$LAB/whole" -

	series 'infiniband.port.in.bytes[samples:1]' >"$LAB/values"
	same "$(grep -c '^ *\[' "$LAB/values")" 64 "values in: $(head "$LAB/values")"
	# shellcheck disable=SC2046 # one identifier for each shard
	series -i $(series infiniband.port.in.bytes) | sed -nE 's/^ *inst \[[0-9]+ or "(.*)"\].*/\1/p' | sort | diff "$LAB/whole" -
}
