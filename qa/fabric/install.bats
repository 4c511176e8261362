#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# make install, and the real Install and Remove against a private pmcd.

load helpers
load install

# PCP's pmdaproc.sh signals every process named pmcd, so it may see none but ours.
isolated() {
	local unshare=(unshare -pfm --mount-proc --kill-child) refusal

	# A user namespace has no other user to become.
	[ "$(id -u)" = 0 ] || unshare=(env LAB_OWN_USER=1 "${unshare[@]}" -r)
	refusal=$("${unshare[@]}" true 2>&1) || skip "needs a private PID namespace: $refusal"
	# shellcheck disable=SC2016 # for the inner shell
	"${unshare[@]}" bash -ec '. "$0/helpers.bash"; . "$0/install.bash"; in_namespace "$1"' \
		"$BATS_TEST_DIRNAME" "$1" </dev/null 3>&-
}

pcp_conf() { sed -n "s/^$1=//p" /etc/pcp.conf; }

@test "make install puts the agent under DESTDIR where pcp.conf says, and uninstall keeps only the config" {
	local stage=$BATS_TEST_TMPDIR/stage home files file

	home=$(pcp_conf PCP_PMDAS_DIR)/infiniband
	files=$(pcp_conf PCP_PMDASADM_DIR)/infiniband
	make_agent install DESTDIR="$stage" PCP_CONF=/etc/pcp.conf
	cmp "$BUILD/pmdaib" "$stage$files/pmdaib"
	cmp "$ROOT/config" "$stage$files/config.default"
	for file in pmdaib Install Remove; do
		same "$(stat -c %a "$stage$files/$file")" 755
	done
	[ -x "$stage$(dirname "$(pcp_conf PCP_SHARE_DIR)")/pmdaib/check-infiniband" ]
	diff -r "$ROOT/share/grafana" "$stage$(dirname "$(pcp_conf PCP_SHARE_DIR)")/pmdaib/grafana"
	[ -s "$stage$(dirname "$(pcp_conf PCP_SHARE_DIR)")/pmdaib/alertmanager.example.yml" ]
	grep -q "^ExecStart=$(pcp_conf PCP_BINADM_DIR)/pcp-infiniband " "$stage$(pcp_conf PCP_SYSTEMDUNIT_DIR)/pmdaib-events.service"
	for file in pmdaib Install Remove pmns help root domain.h config.default; do
		[ -s "$stage$files/$file" ]
		[ "$home" = "$files" ] || same "$(readlink "$stage$home/$file")" "$files/$file"
	done

	echo local >"$stage$home/config"
	make_agent uninstall DESTDIR="$stage" PCP_CONF=/etc/pcp.conf
	same "$(find "$stage" ! -type d)" "$stage$home/config"
}

@test "Install registers the agent without a question, and Remove takes it out" {
	isolated installs_and_removes
}

@test "Install keeps PCP's group for atop from logging a large fabric, and Remove undoes that" {
	isolated limits_atop
}

@test "Install keeps an existing config, and can be run again" {
	isolated keeps_config
}

@test "Install fails with the cause if the agent does not answer" {
	isolated reports_dead_agent
}

@test "Install works on a host with no HCA" {
	isolated works_without_hca
}
