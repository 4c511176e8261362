/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The agent's own files, with its writes cut at every byte: the next run must find all that had
 * been saved. The linker sends the file code's write(), pwrite() and fsync() here.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fabric/vendor_facts.h"
#include "judge/judge_private.h"
#include "os/files/history_file.h"
#include "os/files/state_file.h"
#include "pcp/id_table.h"
#include "scene.h"

#define WHOLE SIZE_MAX
#ifndef SAMPLES
#define SAMPLES "qa/formats"
#endif
#define PATH "file"
#define GUID 0x2c90300000a00
#define PORTS 3

static struct {
	size_t room; /* bytes that are written before the cut */
	bool recovers; /* later writes succeed; otherwise they fail, as if the agent had died */
	bool was_cut;
} disk = { .room = WHOLE };
static unsigned complaints;

static void cut_after(size_t room, bool recovers)
{
	disk.room = room;
	disk.recovers = recovers;
	disk.was_cut = false;
}

/* How much of a write gets to the disk. */
static size_t admit(size_t length)
{
	size_t admitted = length < disk.room ? length : disk.room;

	disk.was_cut |= admitted < length;
	disk.room = admitted < length && disk.recovers ? WHOLE : disk.room - admitted;
	errno = ENOSPC;
	return admitted;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
ssize_t __real_write(int fd, const void *bytes, size_t length);
ssize_t __real_pwrite(int fd, const void *bytes, size_t length, off_t at);

ssize_t __wrap_write(int fd, const void *bytes, size_t length)
{
	length = admit(length);
	return length ? __real_write(fd, bytes, length) : -1;
}

ssize_t __wrap_pwrite(int fd, const void *bytes, size_t length, off_t at)
{
	length = admit(length);
	return length ? __real_pwrite(fd, bytes, length, at) : -1;
}

/* Thousands of real ones would take minutes. */
int __wrap_fsync(UNUSED int fd)
{
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void put_file(const char *bytes, size_t length)
{
	/* Truncating a file would make the next close() wait for the disk. */
	unlink(PATH);

	FILE *file = fopen(PATH, "w");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, length, file), length);
	assert_int_equal(fclose(file), 0);
}

struct contents {
	char bytes[16384];
	size_t length;
};

static void get_file(const char *folder, const char *name, struct contents *contents)
{
	char *path = mem_format("%s/%s", folder, name);
	FILE *file = fopen(path, "r");

	assert_non_null(file);
	contents->length = fread(contents->bytes, 1, sizeof(contents->bytes), file);
	assert_true(feof(file));
	fclose(file);
	free(path);
}

/* --- One run of the agent, with no fabric to ask */

struct run {
	struct agent *agent;
	struct fabric *fabric;
	struct state_file *state;
	struct history_file *history;
};

static void note_log(UNUSED bool bad, const char *message)
{
	complaints += !strstr(message, "be written");
}

static uint32_t save(void *context, const struct port *port, enum bank_id bank, uint32_t place)
{
	const struct run *run = context;
	struct state_write write;

	place = state_file_prepare(run->state, port, bank, place, &write);
	state_file_write(run->state, &write, 1);
	return place;
}

static void begin(struct run *run)
{
	*run = (struct run){ .agent = agent_create(&(struct agent_options){ .log = note_log }) };
	run->agent->monitor = monitor_create(&(struct monitor_io){ .context = run, .save = save },
					     clock_now(), 0);
	run->fabric = (struct fabric *)monitor_fabric(run->agent->monitor);
}

static void end(struct run *run)
{
	if (run->state)
		state_file_close(run->state);
	if (run->history) {
		struct timespec deadline = { .tv_sec = time(NULL) + 60 };

		agent_lock(run->agent);
		run->agent->stopping = true;
		agent_unlock(run->agent);
		assert_true(history_file_stop(run->history, &deadline));
	}
	monitor_destroy(run->agent->monitor);
	agent_destroy(run->agent);
}

/* --- The state file */

static void begin_with_state(struct run *run)
{
	begin(run);
	assert_int_equal(state_file_open(run->agent, PATH, &run->state), 0);
}

static const struct port *port_of(const struct run *run, uint8_t number)
{
	return fabric_port(run->fabric, fabric_target(run->fabric, GUID), number);
}

static uint64_t bits_of(const struct run *run, uint8_t number)
{
	const struct port_facts *facts = fabric_port_history(run->fabric, port_of(run, number));

	return facts ? facts->phy_total[PHY_BITS] : 0;
}

/* Checks that no port has less than is in saved[], then gives the first few that many bits. */
static void count_bits(uint64_t saved[PORTS + 1], uint8_t ports, uint64_t bits)
{
	struct run run;

	begin_with_state(&run);
	for (uint8_t number = 1; number <= PORTS; number++) {
		assert_in_range(bits_of(&run, number), saved[number], bits);
		saved[number] = bits_of(&run, number);
	}
	for (uint8_t number = 1; number <= ports; number++) {
		fabric_set_phy(run.fabric, port_of(&run, number),
			       &(struct phy_reading){ .count[PHY_BITS] = bits }, clock_now());
		monitor_advance(run.agent->monitor, clock_now());
		monitor_flush(run.agent->monitor, PORTS);
		if (!disk.was_cut)
			saved[number] = bits;
	}
	end(&run);
}

static void cut_state(bool recovers)
{
	static struct contents before;
	uint64_t first[PORTS + 1] = { 0 }, saved[PORTS + 1];
	size_t room = 0;

	count_bits(first, PORTS - 1, 1000);
	get_file(".", PATH, &before);
	for (bool was_cut = true; was_cut; room++) {
		put_file(before.bytes, before.length);
		memcpy(saved, first, sizeof(saved));
		/* This overwrites two records, and adds a third. */
		cut_after(room, recovers);
		count_bits(saved, PORTS, 2000);
		was_cut = disk.was_cut;
		cut_after(WHOLE, false);
		count_bits(saved, 0, 2000);
		assert_int_equal(complaints, 0);
	}
	assert_true(room > (size_t)PORTS * RECORD_BYTES);
}

static void totals_outlast_a_write_at_which_the_agent_dies(UNUSED void **state)
{
	cut_state(false);
}

static void totals_outlast_a_write_that_fails_among_others(UNUSED void **state)
{
	cut_state(true);
}

/* Each run frees a node with one record, and then saves one of another node. */
static void a_freed_node_leaves_the_file_and_its_place_is_used_again(UNUSED void **state)
{
	static struct contents first, last;
	struct run run;

	for (uint64_t guid = GUID; guid < GUID + 3; guid++) {
		begin_with_state(&run);

		struct monitor *monitor = run.agent->monitor;
		usec_t now = clock_now();

		assert_int_equal(run.fabric->targets.count, guid > GUID);
		monitor_configure(monitor, now, config_create());
		for (unsigned i = 1; i <= 2; i++)
			monitor_advance(monitor, now + i * run.fabric->config->retire);
		assert_int_equal(run.fabric->targets.count, 0);
		if (guid < GUID + 2)
			fabric_set_phy(run.fabric,
				       fabric_port(run.fabric, fabric_target(run.fabric, guid), 1),
				       &(struct phy_reading){ .count[PHY_BITS] = 1 },
				       run.fabric->now);
		monitor_advance(monitor, run.fabric->now);
		end(&run);
		get_file(".", PATH, guid == GUID ? &first : &last);
	}
	assert_int_equal(last.length, first.length);
	begin_with_state(&run);
	assert_int_equal(run.fabric->targets.count, 0);
	assert_int_equal(complaints, 0);
	end(&run);
}

/* leaf1:2 had counted these bits and errors, and host gpu7's adapter had lost its description. */
static void the_released_records_of_hosts_and_vendor_data_open_whole(UNUSED void **state)
{
	static struct contents sample;
	struct run run;

	get_file(SAMPLES, "v2.records", &sample);
	put_file(sample.bytes, sample.length);
	begin_with_state(&run);

	const struct port_facts *facts = fabric_port_history(run.fabric, port_of(&run, 2));

	assert_int_equal(facts->phy_total[PHY_BITS], 1000000);
	assert_int_equal(facts->phy_total[PHY_EFFECTIVE_ERRORS], 5);
	assert_string_equal(facts->last_serial, "SN4711");
	assert_string_equal(fabric_target(run.fabric, 0x2c90300000601)->host, "gpu7");
	assert_int_equal(complaints, 0);
	end(&run);
}

/* --- The history file */

static struct judge *judge_of(const struct run *run)
{
	return monitor_judge(run->agent->monitor);
}

/* Returns with the lock held, and the file written anew if there is room. */
static void begin_with_history(struct run *run)
{
	begin(run);
	run->history = history_file_start(run->agent, PATH);
	assert_non_null(run->history);
	agent_lock(run->agent);
	history_file_await(run->agent, NEVER, NEVER);
}

/* All that a restart must keep, but for times. Release it with free(). */
static char *describe(const struct judge *judge)
{
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	ARRAY_FOREACH(kept, judge->findings.acks)
		fprintf(out, "ack %s %s\n", kept->ack.name, kept->ack.note);
	ARRAY_FOREACH(known_device, judge->findings.known_devices)
		fprintf(out, "memo %s\n", known_device->name);
	ARRAY_FOREACH(entry, judge->findings.entries)
		fprintf(out, "finding %s %d\n", (*entry)->finding.text[FINDING_SUBJECT],
			(*entry)->finding.open);
	ARRAY_FOREACH(kept, judge->findings.events)
		fprintf(out, "event %s\n", kept->event.text[EVENT_WHAT]);
	ARRAY_FOREACH(evidence, judge->troubled)
		fprintf(out, "link %u %zu\n", (*evidence)->subject.port, (*evidence)->drops.count);
	fclose(out);
	return text;
}

/* Makes a line of each kind that replaces earlier ones. */
static void make_news(struct run *run, char *device)
{
	struct judge *judge = judge_of(run);
	struct subject subject = subject_named(SUBJECT_DEVICE, device);
	struct link_evidence *evidence = evidence_restore(
		judge, (struct subject){ .kind = SUBJECT_LINK, .id = GUID, .port = 1 });

	findings_set_known(&judge->findings, subject, GUID, device);
	findings_report(&judge->findings,
			&(struct finding){ .subject = subject,
					   .cause = CAUSE_VANISHED,
					   .text[FINDING_SUBJECT] = device },
			judge_now(judge), 0);
	assert_int_equal(
		judge_ack(monitor_judge(run->agent->monitor), clock_now(), device, 0, "ticket 7"),
		0);
	evidence->drops.count = 0;
	*ARRAY_ADD(evidence->drops) =
		(struct drop){ judge_now(judge), judge_now(judge), .count = 1, .settled = true };
	evidence_mark_unsaved(judge, evidence, true);
}

/* Adds news, of which the agent may say that it is saved. Returns what must then be in the file. */
static char *tell_history(char *device)
{
	struct run run;

	begin_with_history(&run);

	char *before = describe(judge_of(&run));

	make_news(&run, device);

	char *after = describe(judge_of(&run));
	bool saved = !history_file_await(run.agent, NEVER, NEVER);

	assert_true(saved || disk.was_cut);
	agent_unlock(run.agent);
	end(&run);
	free(saved ? before : after);
	return saved ? after : before;
}

static void expect_history(const char *expected)
{
	struct run run;

	cut_after(0, false);
	begin_with_history(&run);

	char *found = describe(judge_of(&run));

	agent_unlock(run.agent);
	end(&run);
	assert_string_equal(found, expected);
	free(found);
}

/* The cuts fall in the whole text with which a run begins, and then in what it appends. */
static void history_outlasts_a_cut_write_and_is_saved_only_if_the_agent_says_so(UNUSED void **state)
{
	static struct contents before;
	size_t room = 0;

	free(tell_history("hca0"));
	get_file(".", PATH, &before);
	for (bool was_cut = true; was_cut; room++) {
		put_file(before.bytes, before.length);
		cut_after(room, false);

		char *expected = tell_history("hca1");

		was_cut = disk.was_cut;
		assert_non_null(strstr(expected, "ack hca0 ticket 7"));
		expect_history(expected);
		free(expected);
		assert_int_equal(complaints, 0);
	}
	assert_true(room > before.length);
}

static void the_good_lines_of_a_damaged_history_outlast_restarts_on_a_full_disk(UNUSED void **state)
{
	char *expected = tell_history("hca0");
	FILE *file = fopen(PATH, "a");

	fputs("a damaged line\n", file);
	fclose(file);
	expect_history(expected);
	expect_history(expected);
	free(expected);
}

/* --- Instance ids */

static int reserve(void)
{
	struct id_source source = { .path = PATH };

	id_source_reserve(&source, 1234567);
	return id_source_take(&source);
}

/* Two runs in a row are cut, since the second must not spoil the copy that the first has left. */
static void the_mark_of_reserved_ids_outlasts_cut_writes(UNUSED void **state)
{
	static struct contents sample;
	bool first_was_cut = true;

	get_file(SAMPLES, "v2.ids", &sample);
	for (size_t first = 0; first_was_cut; first++) {
		bool second_was_cut = true;

		for (size_t second = 0; second_was_cut; second++) {
			put_file(sample.bytes, sample.length);
			cut_after(first, false);
			reserve();
			first_was_cut = disk.was_cut;
			cut_after(second, false);
			reserve();
			second_was_cut = disk.was_cut;
			cut_after(WHOLE, false);
			assert_in_range(reserve(),
					1000000000 + (!first_was_cut + !second_was_cut) * 1234567,
					1000000000 + 2 * 1234567);
		}
	}
}

static void free_table(struct id_table *table)
{
	ARRAY_FOREACH(named, table->all)
		free(*named);
	free(table->all.at);
	map_clear(&table->by_name);
}

/* The source jumps to a random place when its file cannot be written. */
static void no_id_is_given_twice_when_the_source_jumps_back(UNUSED void **state)
{
	static const uint32_t starts[] = { 20, 10, 21, 9 };
	static const int expected[] = { 20, 21, 10, 11, 22, 23, 9, 12 };
	struct id_table table = { 0 };
	struct id_source source = { .left = 100 };

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		char name[] = { (char)('a' + i), '\0' };

		if (i % 2 == 0)
			source.next = starts[i / 2];
		assert_int_equal(id_table_show(&table, name, &source)->id, expected[i]);
	}
	free_table(&table);
}

/* These go through stdio, which the linker cannot redirect, so a limit on file size cuts them. */
static void the_ids_of_names_outlast_a_cut_write(UNUSED void **state)
{
	static const char before[] = "2 0 2147483647\n7 1 leaf0:1\n8 1 leaf0:12\n";
	struct rlimit usual;
	rlim_t room = 0;

	signal(SIGXFSZ, SIG_IGN);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
	for (int error = -1; error; room++) {
		struct id_table table = { .path = PATH }, again = table;

		put_file(before, strlen(before));
		id_table_load(&table);
		id_table_show(&table, "leaf1:1", &(struct id_source){ .next = 5, .left = 1 });
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max });
		error = id_table_save(&table);
		setrlimit(RLIMIT_FSIZE, &usual);
		id_table_load(&again);
		assert_int_equal(again.all.count, error ? 2 : 3);
		assert_int_equal(id_table_find(&again, "leaf0:1")->id, 7);
		assert_int_equal(id_table_find(&again, "leaf0:12")->id, 8);
		free_table(&table);
		free_table(&again);
	}
	assert_true(room > strlen(before));
}

static int enter_folder(void **state)
{
	char *folder = *state = mem_string("/dev/shm/pmdaib-cut-XXXXXX");

	cut_after(WHOLE, false);
	complaints = 0;
	return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, UNUSED const struct stat *info, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_folder(void **state)
{
	int error = nftw(*state, remove_entry, 2, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return error;
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_id_is_given_twice_when_the_source_jumps_back),
		FILE_TEST(totals_outlast_a_write_at_which_the_agent_dies),
		FILE_TEST(totals_outlast_a_write_that_fails_among_others),
		FILE_TEST(a_freed_node_leaves_the_file_and_its_place_is_used_again),
		FILE_TEST(the_released_records_of_hosts_and_vendor_data_open_whole),
		FILE_TEST(history_outlasts_a_cut_write_and_is_saved_only_if_the_agent_says_so),
		FILE_TEST(the_good_lines_of_a_damaged_history_outlast_restarts_on_a_full_disk),
		FILE_TEST(the_mark_of_reserved_ids_outlasts_cut_writes),
		FILE_TEST(the_ids_of_names_outlast_a_cut_write),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
