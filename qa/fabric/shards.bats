# SPDX-License-Identifier: GPL-2.0-or-later
# One fabric split between three hosts, and brought together by pmlogger, pmproxy and Redis.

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
	cp /etc/pcp/pmproxy/pmproxy.conf "$LAB/pmseries.conf"
}

series() { pmseries -c "$LAB/pmseries.conf" -h 127.0.0.1 -p "$REDIS_PORT" "$@"; }

redis_has_all() {
	same "$(series 'infiniband.port.in.bytes[samples:1]' | grep -c '^ *\[')" 64 'values in Redis' || return
	# shellcheck disable=SC2046 # one identifier for each shard
	series -i $(series infiniband.port.in.bytes) | sed -nE 's/^ *inst \[[0-9]+ or "(.*)"\].*/\1/p' | sort | diff "$LAB/whole" -
}

@test "each port is polled by one shard, under its unsharded name, and pmseries has them all" {
	local k archives

	fabric 4 2 6 --describe host5 twin --describe host11 twin --describe host20 twin
	discover
	eventually has_count port.in.bytes 64
	names >"$LAB/whole"
	pmcd_stop
	redis_start
	archives=$(sed -n 's/^PCP_ARCHIVE_DIR=//p' "$PCP_DIR/etc/pcp.conf")
	mkdir -p "$archives"/collector{1,2,3}
	# -A would turn off the discovery of archives too, so Avahi is put out of reach instead.
	DBUS_SYSTEM_BUS_ADDRESS=unix:path=$LAB/none spawn pmproxy pmproxy -f -U "$(id -un)" -c "$LAB/pmseries.conf" -h 127.0.0.1 -r "$REDIS_PORT" \
		-i 127.0.0.1 -p "$(free_port)" -s "$LAB/pmproxy.socket" -l pmproxy.log
	wait_for grep -qs 'schema version setup' "$LAB/pmproxy.log"
	echo 'log mandatory on 500 msec { infiniband.port.in.bytes }' >"$LAB/logger.conf"
	for k in 1 2 3; do
		use_pcp "shard$k"
		SIM_HOST=host$((6 * k)) PMCD_NAME=collector$k discover "shard $k/3"
		wait_for all_read
		names | tee -a "$LAB/shards" | grep -c . >/dev/null
		spawn "logger$k" pmlogger -c logger.conf -l "logger$k.log" "$archives/collector$k/today"
	done
	sort "$LAB/shards" | diff "$LAB/whole" -
	eventually redis_has_all
}
