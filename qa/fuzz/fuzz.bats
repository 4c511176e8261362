# SPDX-License-Identifier: GPL-2.0-or-later
# Each fuzzer, for FUZZ_SECONDS or else for a fixed number of inputs. "make fuzz" runs this.

setup() {
	ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
	mkdir "$BATS_TEST_TMPDIR/corpus"
	cd "$BATS_TEST_TMPDIR" || return
}

# fuzz NAME RUNS [OPTION...]: an input that fails is kept beside the program.
fuzz() {
	local length=(-runs="$2" -seed=1)

	[ -z "${FUZZ_SECONDS:-}" ] || length=(-max_total_time="$FUZZ_SECONDS")
	"$BUILD/fuzz-$1" "${length[@]}" "${@:3}" -artifact_prefix="$BUILD/" corpus >log 2>&1 ||
		{ tail -n 40 log && false; }
	grep '^Done [0-9]* runs' log
}

@test "the config, the name map and the M_Key file" {
	sed 's/^#//' "$ROOT/config" >corpus/shipped
	printf '%s\n' 'exclude "a*"' 'reset all' 'timeout 5' 'hiwat ERR_SYM 9' 'interval 2 min' 'retire 1d' \
		'fresh-limit 3' 'collect detail vl fec' 'node-name-map x' 'names guid' 'shard 1/2' 'mkey y' \
		'store any' 'vskey z' 'discover via a:1' '0x1 "name"' >corpus/keywords
	printf '%s\n\n' '0x0002c90300000001 0x00000000005ec2e7' '0x0002c90300000002 0x01' >corpus/guid2mkey
	printf '%s\n\n' '0x0002c90300000001:1 0x0002c90300000002:7' >corpus/neighbors
	iconv -t UTF-16 corpus/keywords >corpus/wide
	fuzz config 50000 -max_len=8192
}

@test "cabling plans" {
	printf '%s\n' 'Switch 8 "S-0002c90300000001" # "leaf"' '[1][ext 2] "H-0002c90300000002"[1](3) # "a b" lid 1 4xHDR' \
		"SW 1 2 0x1 4x EDR - CA 2 1 0x2 ( 'leaf' - 'a b' )" >corpus/dump
	printf '%s\n' 'MQM8700 leaf' ' P1 -4x-50G-> HCA_1 a mlx5_0/P1' ' L1/U2/P3 -> HCA_1 b U1/P1' >corpus/topo
	printf '%s\n' 'StartDevice,StartPort,EndDevice,EndPort,EndGUID,Speed' '"a",Port 1/2/1,b,Blade 1_Port 2/3,0x1,2E+05' \
		"'=a,IB Port 1,b,sw1p2,,HDR100" 'Name,HCA/Port,Name,Port' 'a,1,b,1/3' >corpus/sheet
	printf '%s\n' 'System,Port,Peer Node,Peer Port' a,ib0,b,1/1/1/2 'c,c ibp10s0f0,d,16/2/20' c,1,, >corpus/ports
	tr , ';' <corpus/sheet | iconv -t UTF-16 >corpus/wide
	fuzz plan 10000 -max_len=2048
}

@test "MAD replies" {
	# Long inputs from the start: compressed bytes are as good as random ones, and repeatable.
	seq 30000 | gzip -n | split -b 1200 - corpus/
	fuzz replies 1500 -max_len=1200
}

@test "vendor replies" {
	seq 3000 | gzip -n | split -b 220 - corpus/
	fuzz vendor 50000 -max_len=220
}

@test "the state file" {
	cp "$ROOT"/qa/formats/*.state corpus
	fuzz state 10000 -max_len=8192
}

@test "the history file" {
	cp "$ROOT"/qa/formats/*.history corpus
	fuzz history 10000 -max_len=8192
}

@test "the text of stores" {
	printf '%s\n' 'aa:1 60 a "note"' 'ahost' 'ua:1' 'aa:1::down 0 größe' 'cb' >corpus/each
	fuzz stores 10000 -max_len=1024
}
