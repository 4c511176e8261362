# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A private lab: a simulated fabric (ibsim and OpenSM) and a PCP tree with its own pmcd, on
# loopback. Source this, call lab_init, and lab_end when done. PCP's clients then need no -h.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
TOOLS=$ROOT/build/tools

# wait_for COMMAND...: until it succeeds. The limit only ends a test that has already failed.
wait_for() {
	local give_up=$((SECONDS + ${PATIENCE:-60})) tries=0

	until "$@"; do
		if ((SECONDS >= give_up)); then
			echo "lab: gave up waiting for: $*" >&2
			return 1
		fi
		# Each try starts programs, so a long wait would keep a processor busy.
		if ((++tries < 6)); then sleep 0.05; else sleep 0.2; fi
	done
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# spawn NAME COMMAND...: in the background and in the lab's folder, with its output in NAME.out.
# $SPAWN_INPUT is opened for writing too, so that a FIFO never ends.
spawn() {
	local name=$1
	shift
	(cd "$LAB" && exec "$@" >>"$name.out" 2>&1 3>&- 0<>"${SPAWN_INPUT:-/dev/null}") &
	echo $! >"$LAB/$name.pid"
	disown $!
}

pid_of() { cat "$LAB/$1.pid"; }
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# stop NAME [SIGNAL]
stop() {
	local pid

	[ -f "$LAB/$1.pid" ] || return 0
	pid=$(pid_of "$1")
	rm "$LAB/$1.pid"
	kill "-${2:-TERM}" "$pid" 2>/dev/null || return 0
	kill -CONT "$pid" 2>/dev/null || true
	wait_for has_ended "$pid"
}

# pcp_tree DIR: what pmcd, its clients and pmdaproc.sh need, with nothing of the system's state.
pcp_tree() {
	local dir=$1 var=$1/var/lib/pcp identity=''

	mkdir -p "$dir"/{etc/pcp/pmcd,var/log/pcp/pmcd,var/tmp,run/pcp} \
		"$var"/{pmns,pmdas/infiniband,config/{pmda,pmchart,derived},tmp/{pmlogger,pmie,pmproxy}}
	cp /etc/pcp.env "$dir/etc/"
	: >"$dir/etc/pcp/tls.conf"
	[ "$(id -u)" = 0 ] && [ -z "${LAB_OWN_USER:-}" ] ||
		identity="s,^PCP_USER=.*,PCP_USER=$(id -un),; s,^PCP_GROUP=.*,PCP_GROUP=$(id -gn),"
	sed -E -e "s,=(/etc/pcp|/etc/init.d|/var/lib/pcp|/var/log/pcp|/run/pcp|/var/run/pcp|/var/tmp),=$dir\\1," \
		-e 's,^PCP_SYSTEMDUNIT_DIR=.*,PCP_SYSTEMDUNIT_DIR=,' -e "$identity" \
		/etc/pcp.conf >"$dir/etc/pcp.conf"
	echo '#define PMCD 2' >"$var/pmns/stdpmid"
	cp -L /var/lib/pcp/pmns/root_pmcd "$var/pmns/root_pmcd"
	PCP_DIR=$dir pmnsmerge "$var/pmns/root_pmcd" "$var/pmns/root"
	echo "pmcd 2 dso pmcd_init /var/lib/pcp/pmdas/pmcd/pmda_pmcd.so" >"$dir/etc/pcp/pmcd/pmcd.conf"
	chmod -R a+rwX "$dir"/{var/log,var/tmp,run} "$var"/{config/pmda,tmp}
}

# use_pcp NAME: points PCP's programs at the tree of this name, which is made on first use.
use_pcp() {
	PMCD=$1
	export PCP_DIR=$LAB/$1 PCP_PYTHON_PROG=/usr/bin/python3 PCP_DERIVED_CONFIG=''
	if [ ! -d "$PCP_DIR" ]; then
		pcp_tree "$PCP_DIR"
		free_port >"$PCP_DIR/port"
	fi
	PMCD_PORT=$(<"$PCP_DIR/port")
	export PMCD_PORT PMCD_SOCKET=$PCP_DIR/run/pcp/pmcd.socket
	CONFIG=$PCP_DIR/var/lib/pcp/pmdas/infiniband/config
	STATE=$PCP_DIR/var/lib/pcp/config/pmda/91.state
	HISTORY=${STATE%.state}.history
	AGENT_LOG=$PCP_DIR/var/log/pcp/pmcd/infiniband.log
	export PMCD CONFIG STATE HISTORY AGENT_LOG
}

lab_init() {
	umask 022
	LAB=$(mktemp -d -t iblab.XXXXXX)
	chmod 1777 "$LAB"
	SHIM=$(find /usr/lib /usr/lib64 -maxdepth 3 -name libumad2sim.so -print -quit 2>/dev/null || true)
	PATH=$BUILD:$PATH:/usr/sbin:$(sed -n 's/^PCP_BINADM_DIR=//p' /etc/pcp.conf)
	export LAB BUILD SHIM PATH IBSIM_SOCKNAME=${LAB##*/} SIM_HOST=host0
	export ASAN_OPTIONS=verify_asan_link_order=0:log_path=$LAB/sanitizer:suppressions=$ROOT/qa/lab/asan.supp
	export UBSAN_OPTIONS=print_stacktrace=1:log_path=$LAB/sanitizer
	export LSAN_OPTIONS=suppressions=$ROOT/qa/lab/lsan.supp:print_suppressions=0
	# To name a function, TSan calls open(), which can wait for ever on umad2sim's mutex. So its
	# reports hold offsets, for addr2line.
	export TSAN_OPTIONS=symbolize=0:log_path=$LAB/sanitizer:suppressions=$ROOT/qa/lab/tsan.supp
	unset PCP_CONF IB_STATSPATH
	use_pcp pcp
}

# Fails if a sanitizer had anything to say.
lab_end() {
	local file status=0

	[ -n "${LAB:-}" ] || return 0
	[ ! -f "$LAB/ibsim.pid" ] || kill -CONT "$(pid_of ibsim)" 2>/dev/null || true
	for file in "$LAB"/*/port; do
		use_pcp "$(basename "$(dirname "$file")")"
		pmcd_stop
	done
	# Killed, a browser would leave its helpers writing to the folder.
	stop browser
	for file in "$LAB"/*.pid; do
		stop "$(basename "$file" .pid)" KILL
	done
	for file in "$LAB"/sanitizer.*; do
		[ ! -s "$file" ] || { cat "$file" && status=1; }
	done
	[ -n "${LAB_KEEP:-}" ] || rm -rf "$LAB"
	return $status
}

# --- The fabric

# ib COMMAND...: runs an InfiniBand tool on the simulated host $SIM_HOST.
ib() { (cd "$LAB" && LD_PRELOAD=$SHIM exec "$@" 2>>tools.out); }

sim_answers() { (($(grep -c 'simulator verbose level' "$LAB/ibsim.out") >= $1)); }

# sim COMMAND...: gives each to ibsim's console, and returns when all have been carried out.
sim() {
	local before

	before=$(grep -c 'simulator verbose level' "$LAB/ibsim.out" || true)
	printf '%s\n' "$@" Verbose 1<>"$LAB/console"
	wait_for sim_answers $((before + 1))
}

# A client that is killed keeps one of ibsim's ten slots until it is freed. The virtual adapter's
# relay is two clients, and names the second by its process id plus 2^22.
sim_free_slots() {
	local slot pid

	: >"$LAB/ibsim.out"
	sim Attached
	while read -r slot pid; do
		! has_ended $((pid % (1 << 22))) || sim "X $slot"
	done < <(sed -n 's/.*Client \([0-9]*\): pid \([0-9]*\) .*/\1 \2/p' "$LAB/ibsim.out")
}

# sim_start FILE
sim_start() {
	mkfifo "$LAB/console"
	SPAWN_INPUT=$LAB/console spawn ibsim stdbuf -oL ibsim -s -N 60000 -S 4000 -P 300000 "$1"
	wait_for grep -qs "@$IBSIM_SOCKNAME:ctl" /proc/net/unix
	sim
}

# sm_spawn NAME CACHE-FOLDER NODE [OPTION...]: an OpenSM, with its log in NAME.log.
sm_spawn() {
	local name=$1 cache=$2 node=$3 program=$TOOLS/opensm/usr/sbin/opensm libraries

	# Without the shim, OpenSM would take over whatever real fabric this host is on.
	if [ "$(SIM_HOST=$node ib ibstat -l)" != ibsim0 ]; then
		echo "lab: libumad2sim does not work, so no subnet manager is started" >&2
		return 1
	fi
	[ -x "$program" ] || program=opensm
	libraries=$(printf '%s:' "$TOOLS"/opensm/usr/lib/*/)
	mkdir -p "$cache"
	: >"$LAB/$name.log"
	[ -p "$LAB/$name.in" ] || mkfifo "$LAB/$name.in"
	SPAWN_INPUT=$LAB/$name.in spawn "$name" env SIM_HOST="$node" LD_PRELOAD="$SHIM" LD_LIBRARY_PATH="${libraries%:}" \
		OSM_CACHE_DIR="$cache" OSM_TMP_DIR="$cache" "$program" -F "${SM_CONFIG:-/dev/null}" \
		-f "$LAB/$name.log" -d 2 -s 0 "${@:4}"
}

# sm_start [NODE [OPTION...]]
sm_start() {
	sm_spawn opensm "$LAB" "${1:-host1}" "${@:2}" || return
	PATIENCE=300 wait_for grep -q 'SUBNET UP' "$LAB/opensm.log"
}

sm_stop() {
	stop opensm KILL
	sim_free_slots
}

# fabric LEAVES SPINES HOSTS [OPTION...]: see the topology script. The SM runs on host1.
fabric() {
	"$ROOT/qa/lab/topology" "$@" >"$LAB/topology"
	sim_start "$LAB/topology"
	sm_start
}

# --- pmcd and the agent

pmcd_answers() { pminfo -v pmcd.version >/dev/null 2>&1; }

# pmcd_start [VARIABLE=VALUE...]
pmcd_start() {
	spawn "$PMCD" env -C "$PCP_DIR/var/log/pcp/pmcd" PMCD_ROOT_AGENT=0 PMCD_RESTART_AGENTS=0 "$@" \
		pmcd -f -A -U "$(id -un)" -i 127.0.0.1 -s "$PMCD_SOCKET" ${PMCD_NAME:+-H "$PMCD_NAME"}
	wait_for pmcd_answers || { cat "$PCP_DIR/var/log/pcp/pmcd/pmcd.log" >&2 && false; }
}

agent_pid() { pgrep -P "$(pid_of "$PMCD")" -x pmdaib; }

pmcd_stop() {
	local agent=''

	[ ! -f "$LAB/$PMCD.pid" ] || agent=$(agent_pid) || true
	stop "$PMCD"
	[ -z "$agent" ] || wait_for has_ended "$agent"
}

# agent_start [OPTION...]: pmcd with the agent, on the config in $CONFIG.
agent_start() {
	local pmns=$PCP_DIR/var/lib/pcp/pmns conf=$PCP_DIR/etc/pcp/pmcd/pmcd.conf preload=''

	printf 'root { infiniband }\n' | cat - "${AGENT_PMNS:-$ROOT/pmns}" | sed '/^#include/d; s/IB:/91:/' >"$pmns/own"
	rm -f "$pmns/root"
	pmnsmerge "$pmns/root_pmcd" "$pmns/own" "$pmns/root"
	[ ! -f "$LAB/ibsim.pid" ] || preload=$SHIM
	sed -i '/^infiniband/d' "$conf"
	echo "infiniband 91 pipe binary /usr/bin/env LD_PRELOAD=${AGENT_PRELOAD:-$preload} ${AGENT:-$BUILD/pmdaib} -d 91 $*" >>"$conf"
	pmcd_start
}

# Has pmcd start an agent that has died. It notices the death only when it next asks for a value.
agent_restart() {
	[ ! -f "$LAB/ibsim.pid" ] || sim_free_slots
	pminfo -f infiniband.agent.version >/dev/null 2>&1 || true
	kill -HUP "$(pid_of "$PMCD")"
	wait_for agent_pid >/dev/null
}

# chart OPTION...: pmchart off screen, with its output in pmchart.out. It leaves a pmtime behind.
chart() {
	local group status=0

	install -d -m 700 "$LAB/run"
	QT_QPA_PLATFORM=offscreen XDG_RUNTIME_DIR=$LAB/run HOME=$LAB \
		timeout 60 pmchart "$@" >"$LAB/pmchart.out" 2>&1 3>&- </dev/null &
	group=$!
	wait "$group" || status=$?
	kill -- "-$group" 2>/dev/null || true
	return $status
}

# browser_start: headless Chromium, for qa/lab/browser.py to drive through two FIFOs. It can resolve
# no name, so that its own services stay off the network too.
browser_start() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
		--no-proxy-server --remote-debugging-pipe "--user-data-dir=$LAB/chromium")

	[ "$(id -u)" != 0 ] || options+=(--no-sandbox)
	rm -f "$LAB"/browser.{to,from}
	mkfifo "$LAB"/browser.{to,from}
	# shellcheck disable=SC2016 # for the inner shell
	spawn browser env HOME="$LAB" bash -c 'exec chromium "$@" 3<>browser.to 4<>browser.from' - "${options[@]}"
}

# configure LINE...
configure() {
	printf '%s\n' "$@" >"$CONFIG.new"
	mv "$CONFIG.new" "$CONFIG"
}
