/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cabling plans, as text. */
#include "plan/plan.h"
#include "scene.h"

#define NDT "StartDevice,StartPort,EndDevice,EndPort,Speed\n"

static void write_message(void *stream, const char *message)
{
	fprintf(stream, "%s\n", message);
}

static void write_end(FILE *stream, const struct plan_end *end)
{
	fprintf(stream, "%s%s%s:%u", end->node, end->part ? "|" : "", end->part ? end->part : "",
		end->port);
	if (end->guid)
		fprintf(stream, "=%llx", (unsigned long long)end->guid);
}

/* `expected` has a line for each message, then one for each cable. */
static void expect_bytes(const char *text, size_t length, const char *expected)
{
	char *found = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&found, &size);
	struct report report = { .say = write_message, .context = stream, .file = "f" };
	struct plan plan = { 0 };
	bool usable = plan_read(&plan, text, length, &report);

	assert_int_equal(usable, plan.cables.count > 0);
	ARRAY_FOREACH(cable, plan.cables) {
		write_end(stream, &cable->end[0]);
		fputc(' ', stream);
		write_end(stream, &cable->end[1]);
		fprintf(stream, " %u\n", cable->megabits);
	}
	fclose(stream);
	assert_string_equal(found, expected);
	free(found);
	plan_clear(&plan);
}

static void expect(const char *text, const char *expected)
{
	expect_bytes(text, strlen(text), expected);
}

#define LEAF_LINE \
	"Switch\t41 \"S-00000000000000a0\"\t\t# \"leaf \"7\"\" enhanced port 0 lid 1 lmc 0\n"
#define TO_HOST "[3]\t\"H-00000000000000b0\"[2](b2) \t\t# \"gpu1 mlx5_0\" lid 2 2xHDR\n"
#define HOST_CABLE "leaf \"7\":3=a0 gpu1 mlx5_0:2=b2 100000\n"

static void a_dump_gives_each_cable_once(UNUSED void **state)
{
	expect("#\n# Topology file\nswitchguid=0xa0(a0)\n" LEAF_LINE TO_HOST
	       "[4][ext 9]\t\"S-00000000000000c0\"[5][ext 1]\t# \"core\" lid 3 4xFDR10 s=4 w=2\n"
	       "[41]\t\"H-00000000000000a8\"[1](a8) # \"Mellanox Technologies Aggregation Node\"\n"
	       "\ncaguid=0xb0\nCa\t2 \"H-00000000000000b0\"\t\t# \"gpu1 mlx5_0\"\n"
	       "[2](b2) \t\"S-00000000000000a0\"[3]\t\t# lid 2 lmc 0 \"leaf \"7\"\" lid 1 2xHDR\n",
	       HOST_CABLE "leaf \"7\":4=a0 core:5=c0 40000\n");
	expect("Switch 8 \"sw\"\n[1] \"h\"[1]\n\nHca 1 \"h\"\n[1] \"sw\"[1]\n", "sw:1 h:1 0\n");
}

static void a_dump_from_a_terminal_reads_the_same(UNUSED void **state)
{
	expect("\033]0;root@a\a\033[01;32m[root@a ~]#\033[0m ibnetdiscover\r\n\033[?2004l" LEAF_LINE
	       "ibwarn: [71] mad_rpc: _do_madrpc failed; dport (DR path slid 0; dlid 0; 0,1)\r\n"
	       "\033[K  " TO_HOST "[1]+  Done  sleep 1\r\n[12:00:01] $ exit\r\n",
	       HOST_CABLE);
	expect("$ ibnetdiscover -p\n"
	       "SW  1  3 0x00000000000000a0 2x HDR - CA  2  2 0xb2 ( 'leaf \"7\"' - 'gpu1 mlx5_0' )\n"
	       "SW  1  4 0x00000000000000a0 4x ???                   'a - b'\n"
	       "CA  2  2 0xb2 2x HDR - SW  1  3 0x00000000000000a0 ( 'gpu1 mlx5_0' - 'leaf \"7\"' )\n",
	       HOST_CABLE);
}

static void ports_of_a_garbled_node_go_to_no_other(UNUSED void **state)
{
	expect(LEAF_LINE TO_HOST "Switch 41 \"S-0000\n[9] \"x\"[1]\n"
				 "switchguid=0xd0\nSwi\n[8] \"y\"[1]\n" LEAF_LINE
				 "[5] \"H-00000000000000e0\"[1] # \"gp",
	       "f:3: a node's line is cut short or lacks a quote; its ports are left out\n"
	       "f:7: ports with no Switch or Ca line above them\n"
	       "f:9: a port's line is cut short, or is not [PORT] \"NODE\"[PORT] # \"NAME\"\n" HOST_CABLE);
}

static void a_topo_file_gives_parts_and_speeds(UNUSED void **state)
{
	expect("# pod 1\nMQM8700 leaf CFG: main=4x\n"
	       "   P2 -4x-50G-> HCA_2 gpu1 mlx5_1/P1\n"
	       "   P3 -> HCA_1 gpu2 U2/P1 # spare\n"
	       "   P4 -1x-2.5G-> MCS8500 core L3/U2/P20\n"
	       "   P5 -> MCS8500 core\n"
	       "\nHCA_2 gpu1\n   mlx5_1/P1 -4x-50G-> MQM8700 leaf P2\n",
	       "f:6: neither TYPE NAME nor PORT -> TYPE NAME PORT\n"
	       "leaf:2 gpu1|mlx5_1:1 200000\nleaf:3 gpu2|HCA-2:1 0\nleaf:4 core|L03/U2:20 2500\n");
}

static void a_sheet_reads_the_same_however_it_is_saved(UNUSED void **state)
{
	static const char *const sheets[] = {
		NDT "a,1,b,2,200000",
		"\xef\xbb\xbf#Fields:StartDevice;StartPort;EndDevice;EndPort;Speed\r\na;1;b;2;200.000\r\n",
		"Pod 1, as built\n\n,Speed (Gb/s),end port,End Device,START_PORT,\"Start\nDevice\"\n"
		",200,2,b,1,a\n,,,,,\n",
		"A-Node Name\tA-Port\tZ-Node Name\tZ-Port\tNote\tSpeed\ra\t1\tb\t2\t\tHDR\r",
		"Rack,U,Name,HCA/Port,Rack,Name,Name,Port,Speed\nr,1,a,1,r,2,b,2,200G\n",
		NDT "# a,9,b,9\n \"a\" , 1.0 ,=\"b\",2,\"200,000\",19\" rack\n" NDT "B,2,A,1,\n",
		"A-Node,A-Port,Z-Node,Z-Port,Speed,Protocol\na,1,b,2,2E+05,ib\na,eth0,c,swp1,,Ethernet\n",
	};
	char wide[2 * sizeof(NDT "a,1,b,2,200000")] = "\xff\xfe";

	for (size_t i = 0; i < ARRAY_SIZE(sheets); i++)
		expect(sheets[i], "a:1 b:2 200000\n");
	for (size_t i = 0; sheets[0][i]; i++)
		wide[2 + 2 * i] = sheets[0][i];
	expect_bytes(wide, sizeof(wide), "a:1 b:2 200000\n");
}

static void labels_become_port_numbers(UNUSED void **state)
{
	expect(NDT "a,Port 21,b,Blade 16_Port 2/20,HDR100\n"
		   "a,Port 1/2/1,b,1/32/2,NDR\n"
		   "a,1/7,b,4/2,2xNDR\n"
		   "a,sw3p1,b,mlx5_3,56 Gb/s\n"
		   "a,P9,b,HCA-2:2,n/a\n",
	       "a:21 b|L16/U2:20 100000\na:3 b:64 400000\na:7 b:8 200000\n"
	       "a:5 b|mlx5_3:1 56000\na:9 b|HCA-2:2 0\n");
}

static void a_dump_is_read_whatever_its_spacing(UNUSED void **state)
{
	expect("Switch1# ibnetdiscover\nSwitch41 \"S-00000000000000a0\"# \"leaf \"7\"\" lid 1\n"
	       "[3]\"H-00000000000000b0\"[2](b2) # \"gpu1 mlx5_0\" lid 2 2xHDR\n",
	       HOST_CABLE);
	expect("Switch8\"sw\"\n [ 1 ]  \"h\" [ 2 ]\nHca2\"h\"\n[1]\"sw\"[2]\n",
	       "sw:1 h:2 0\nh:1 sw:2 0\n");
	expect("SW\t1\t3\t0xa0\t2x\tHDR\t-\tCA\t2\t2\t0xb2\t(\t'leaf \"7\"'  -  'gpu1 mlx5_0'\t)\n",
	       HOST_CABLE);
}

static void a_table_of_ports_and_their_peers_is_a_plan(UNUSED void **state)
{
	expect("Peer Port,Peer Node,Port,System\n2,b,1,a\n", "a:1 b:2 0\n");
	expect("System,Port,Peer Node,Peer Port\na,1,b,2\na,2,,\na,3,N/A,N/A\nb,2,a,1\n",
	       "a:1 b:2 0\n");
}

static void a_cause_is_named_once_with_its_count(UNUSED void **state)
{
	expect(NDT "a,tbd,b,1\na,1,b,2\nRow B\na,spare,b,3\nRow C\na,tbd,b,4\n",
	       "f:2: column 2: \"tbd\" is not a port, such as 7, 1/4/1 or mlx5_0 (3 such rows, up to line 7)\n"
	       "f:4: warning: this row names no cable, and is taken for a remark (2 such rows, up to line 6)\n"
	       "a:1 b:2 0\n");
}

static void guids_and_guarded_names_come_back(UNUSED void **state)
{
	expect("StartDevice,StartPort,EndDevice,EndPort,StartGUID,EndGUID\n"
	       "\"'=1+1\",1,'b,1,0xa,0xb\n"
	       "'=1+1,1,,1,0xc,0xd\n",
	       "=1+1:1=a 'b:1=b 0\n=1+1:1=c 0x000000000000000d:1=d 0\n");
}

static void a_bad_row_is_named_and_the_rest_is_kept(UNUSED void **state)
{
	expect(NDT "a,3-Jan,b,1\n"
		   "a,257,b,1,\"two\nlines\"\n"
		   ",1,b,1\n"
		   "a,1,b\n"
		   "a,1,A,1\n"
		   "Row B\n"
		   "a,1,b,2,fast\n"
		   "\"a,2,b,3\na,3,\"b\",4\n"
		   "a,4,\"b,5\na,5,b,6\n",
	       "f:2: column 2: \"3-Jan\" is not a port, such as 7, 1/4/1 or mlx5_0; "
	       "if it became a date, format the column as text\n"
	       "f:3: column 2: \"257\" is not a port, such as 7, 1/4/1 or mlx5_0\n"
	       "f:5: column 1: the device's name is missing\n"
	       "f:6: column 4: the port is missing\n"
	       "f:7: both ends are the same port\n"
	       "f:8: warning: this row names no cable, and is taken for a remark\n"
	       "f:9: column 5: \"fast\" is not a speed, such as 200000, 200G or HDR\n"
	       "f:10: a quote is not closed, and takes in the rows below\n"
	       "f:12: a quote is not closed, and takes in all rows below\n"
	       "a:1 b:2 0\n");
}

#define NO_HEADER "f: no header row names a device and a port for each end: the nearest has "
#define NOT_TEXT "not text in UTF-8, or in UTF-16 with a byte order mark; save the file as UTF-8\n"

static void what_is_no_plan_is_refused_with_the_cause(UNUSED void **state)
{
	expect("\n", "f: the file is empty\n");
	expect(NDT, "f: it holds no cable\n");
	expect("PK\3\4", "f: this is a workbook or a zip file; save the sheet as CSV\n");
	expect_bytes("a\0,\0", 4, "f:1: " NOT_TEXT);
	expect_bytes("\xff\xfe\0\0a\0\0\0", 8, "f:1: " NOT_TEXT);
	expect_bytes("\xff\xfe\n\0\0\xd8", 6, "f:2: " NOT_TEXT);
	expect(NDT "a,1,b,2\nZ\xfcrich,1,b,3\n", "f:3: " NOT_TEXT);
	expect("StartDevice,StartPort,EndDevice\na,1,b\n",
	       NO_HEADER "\"StartDevice\", \"StartPort\", \"EndDevice\", and needs EndPort\n");
	expect("Pod 1\nVon;Buchse;Nach;Buchse\na;1;b;2\n", NO_HEADER
	       "\"Von\", \"Buchse\", \"Nach\", \"Buchse\", and needs StartDevice, StartPort, EndDevice, EndPort\n");
}

/* Reads a header and `count` rows made from a format, which is given each row's number. */
static bool read_rows(struct plan *plan, const char *format, int count, struct report *report)
{
	char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);

	fputs(NDT "first,1,b,1\n", stream);
	for (int i = 0; i < count; i++)
		fprintf(stream, format, i);
	fclose(stream);

	bool usable = plan_read(plan, text, size, report);

	free(text);
	return usable;
}

static void a_file_past_a_limit_adds_nothing(UNUSED void **state)
{
	struct report report = { .file = "f" };
	struct plan plan = { 0 };

	assert_true(read_rows(&plan, "%0256d,1,b,2\n", PLAN_ERRORS_MAX - 1, &report));
	assert_int_equal(report.errors, PLAN_ERRORS_MAX - 1);
	report.errors = 0;
	assert_false(read_rows(&plan, "a%d,x,b,2\n", 1000, &report));
	assert_int_equal(report.errors, 1000 + 1);
	assert_int_equal(plan.cables.count, 1);

	/* Blank cables stand in for those of earlier files, which would take seconds to read. */
	while (plan.cables.count < PLAN_CABLES_MAX - 3)
		*ARRAY_ADD(plan.cables) = (struct plan_cable){ 0 };
	assert_false(read_rows(&plan, "a%d,1,b,2\n", 3, &report));
	assert_true(read_rows(&plan, "a%d,1,b,2\n", 2, &report));
	assert_int_equal(plan.cables.count, PLAN_CABLES_MAX);
	assert_int_equal(plan.files.count, 2);
	plan_clear(&plan);
}

static void expect_whole(const char *name, size_t cables)
{
	char *path = mem_format("%s/plans/%s", getenv("PMDAIB_TEST_DATA"), name);
	char *text = mem_new(LINES_FILE_MAX, 1);
	struct report report = { .file = name };
	struct plan plan = { 0 };
	FILE *file = fopen(path, "r");

	assert_non_null(file);
	assert_true(plan_read(&plan, text, fread(text, 1, LINES_FILE_MAX, file), &report));
	assert_int_equal(report.errors, 0);
	assert_int_equal(plan.cables.count, cables);
	ARRAY_FOREACH(cable, plan.cables)
		assert_int_equal(cable->megabits, 200000);
	plan_clear(&plan);
	fclose(file);
	free(text);
	free(path);
}

static void the_plans_that_come_with_ufm_are_read_whole(UNUSED void **state)
{
	const char *data = getenv("PMDAIB_TEST_DATA");

	if (!data || !*data) {
		print_message("PMDAIB_TEST_DATA does not name a folder with real plans\n");
		skip();
	}
	expect_whole("ufm-switch-to-switch.csv", 400);
	expect_whole("ufm-host-to-switch.csv", 320);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dump_gives_each_cable_once),
		cmocka_unit_test(a_dump_from_a_terminal_reads_the_same),
		cmocka_unit_test(ports_of_a_garbled_node_go_to_no_other),
		cmocka_unit_test(a_topo_file_gives_parts_and_speeds),
		cmocka_unit_test(a_sheet_reads_the_same_however_it_is_saved),
		cmocka_unit_test(labels_become_port_numbers),
		cmocka_unit_test(a_dump_is_read_whatever_its_spacing),
		cmocka_unit_test(a_table_of_ports_and_their_peers_is_a_plan),
		cmocka_unit_test(a_cause_is_named_once_with_its_count),
		cmocka_unit_test(guids_and_guarded_names_come_back),
		cmocka_unit_test(a_bad_row_is_named_and_the_rest_is_kept),
		cmocka_unit_test(what_is_no_plan_is_refused_with_the_cause),
		cmocka_unit_test(a_file_past_a_limit_adds_nothing),
		cmocka_unit_test(the_plans_that_come_with_ufm_are_read_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
