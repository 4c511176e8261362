/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/id_table.h"

#include <fcntl.h>
#include <pcp/pmapi.h>

#include "os/files/quarantine.h"

/* The cache's version, that ids are not reused, and the highest id allowed. */
#define HEADER "2 0 2147483647\n"
#define LINE_BYTES 1024
/* No more of a file is read than this, so that the agent starts in good time. */
#define LINES_MAX 5000000
#define BYTES_MAX (512 << 20)

struct id_reader {
	FILE *file;
	size_t lines, bytes, damaged;
	uint32_t now;
	/* Of the latest line. */
	char line[LINE_BYTES], *name;
	uint32_t id, seen;
};

/* Which names to keep: all that were seen after a time, and so many that were seen at it. */
struct cutoff {
	uint32_t seen;
	size_t ties;
};

static size_t count_after(const uint32_t *times, size_t count, uint32_t time)
{
	size_t after = 0;

	for (size_t i = 0; i < count; i++)
		after += times[i] > time;
	return after;
}

/* By bisection, since sorting millions of times would take too long. */
static struct cutoff find_cutoff(const uint32_t *times, size_t count, size_t keep)
{
	uint32_t low = 0, high = count > keep ? UINT32_MAX : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (count_after(times, count, middle) > keep)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct cutoff){ low, keep - count_after(times, count, low) };
}

static bool passes(struct cutoff *cutoff, uint32_t seen)
{
	if (seen != cutoff->seen || !cutoff->ties)
		return seen > cutoff->seen;
	cutoff->ties--;
	return true;
}

static int by_id(const void *left, const void *right)
{
	const struct named_id *const *a = left, *const *b = right;

	return ((*a)->id > (*b)->id) - ((*a)->id < (*b)->id);
}

static void sort(struct id_table *table)
{
	ARRAY_SORT(table->all, by_id);
	table->sorted = table->all.count;
}

/* A map would be simpler, but would take as much memory as the names do. */
static bool has_id(struct id_table *table, int id)
{
	const struct named_id *key = &(struct named_id){ .id = id };

	/* The source counts up, but for a rare jump. */
	if (table->all.count > table->sorted && id <= table->all.at[table->all.count - 1]->id)
		sort(table);
	return table->sorted &&
	       bsearch(&key, table->all.at, table->sorted, sizeof(struct named_id *), by_id);
}

static void insert(struct id_table *table, struct named_id *named)
{
	*ARRAY_ADD(table->all) = named;
	map_put_name(&table->by_name, named->name, named);
}

static struct named_id *add(struct id_table *table, const char *name, int id)
{
	size_t size = strlen(name) + 1;
	struct named_id *named = mem_new(1, sizeof(*named) + size);

	named->id = id;
	memcpy(named->name, name, size);
	insert(table, named);
	return named;
}

/* A number and the space after it. */
static bool take_number(char **text, uint32_t most, uint32_t *number)
{
	uint64_t value = 0;
	char *at = *text;

	while (*at >= '0' && *at <= '9' && value <= most)
		value = value * 10 + (uint64_t)(*at++ - '0');
	if (at == *text || *at != ' ' || value > most)
		return false;
	*number = (uint32_t)value;
	*text = at + 1;
	return true;
}

/* A line without its end is no good: "leaf0:12" may have been cut to another port's name. */
static bool parse_line(struct id_reader *reader, size_t length)
{
	if (!length || reader->line[length - 1] != '\n')
		return false;
	length -= length > 1 && reader->line[length - 2] == '\r' ? 2 : 1;
	reader->line[length] = '\0';
	reader->name = reader->line;
	if (!take_number(&reader->name, INT32_MAX, &reader->id) ||
	    !take_number(&reader->name, UINT32_MAX, &reader->seen))
		return false;
	if (reader->seen > reader->now)
		reader->seen = reader->now;
	return *reader->name;
}

/* Moves on to the next sound line after the header, if there is one. */
static bool read_name(struct id_reader *reader)
{
	while (reader->lines < LINES_MAX && reader->bytes < BYTES_MAX &&
	       fgets(reader->line, sizeof(reader->line), reader->file)) {
		size_t length = strlen(reader->line);
		bool is_header = !reader->lines++;

		reader->bytes += length ? length : sizeof(reader->line);
		if (!is_header && parse_line(reader, length))
			return true;
		reader->damaged += !is_header;
	}
	return false;
}

static void read_names(struct id_table *table, FILE *file)
{
	const struct id_reader start = { .file = file, .now = (uint32_t)time(NULL) };
	struct id_reader reader = start;
	ARRAY(uint32_t) times = { 0 };
	struct map taken = { 0 };

	while (read_name(&reader))
		*ARRAY_ADD(times) = reader.seen;

	struct cutoff cutoff = find_cutoff(times.at, times.count, ID_NAMES_MAX);

	free(times.at);
	reader = start;
	reader.damaged = fseek(file, 0, SEEK_SET) != 0;
	while (read_name(&reader)) {
		if (!passes(&cutoff, reader.seen))
			continue;
		if (id_table_find(table, reader.name) || map_get(&taken, reader.id)) {
			reader.damaged++;
			continue;
		}
		add(table, reader.name, (int)reader.id)->seen = reader.seen;
		map_put(&taken, reader.id, table);
	}
	map_clear(&taken);
	sort(table);
	if (reader.damaged || !reader.lines || ferror(file)) {
		char *copy = reader.lines ? quarantine_copy(table->path, fileno(file)) : NULL;

		pmNotifyErr(
			LOG_WARNING,
			"%s is cut short or damaged: %zu names keep their ids, any others get new ones%s%s",
			table->path, table->all.count, copy ? "; a copy is in " : "",
			copy ? copy : "");
		free(copy);
		table->unsaved = true;
	}
	if (times.count > ID_NAMES_MAX) {
		pmNotifyErr(LOG_INFO,
			    "%s has over %d names; those that were seen longest ago are forgotten",
			    table->path, ID_NAMES_MAX);
		table->unsaved = true;
	}
}

void id_table_load(struct id_table *table)
{
	int fd = open(table->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file) {
		read_names(table, file);
		fclose(file);
		return;
	}
	if (errno != ENOENT) {
		pmNotifyErr(LOG_WARNING, "%s cannot be read: %s; its names get new ids",
			    table->path, strerror(errno));
		free(quarantine_move(table->path));
	}
	if (fd >= 0)
		close(fd);
}

void id_table_hide(struct id_table *table)
{
	uint32_t now = (uint32_t)time(NULL);

	ARRAY_FOREACH(named, table->all) {
		if ((*named)->present)
			(*named)->seen = now;
		(*named)->present = false;
	}
}

const struct named_id *id_table_find(const struct id_table *table, const char *name)
{
	return map_get_name(&table->by_name, name);
}

const struct named_id *id_table_show(struct id_table *table, const char *name,
				     struct id_source *source)
{
	struct named_id *named = map_get_name(&table->by_name, name);

	while (!named) {
		int id = id_source_take(source);

		if (id < 0)
			return NULL;
		/* An agent that knows nothing of the source may have used it. */
		if (has_id(table, id))
			continue;
		named = add(table, name, id);
		table->unsaved = true;
	}
	named->present = true;
	return named;
}

static void forget_oldest(struct id_table *table)
{
	size_t count = table->all.count, absent = 0;
	uint32_t *times = mem_new(count, sizeof(*times));

	ARRAY_FOREACH(named, table->all)
		if (!(*named)->present)
			times[absent++] = (*named)->seen;

	size_t present = count - absent;
	struct cutoff cutoff =
		find_cutoff(times, absent, present < ID_NAMES_MAX ? ID_NAMES_MAX - present : 0);

	free(times);
	map_clear(&table->by_name);
	table->all.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct named_id *named = table->all.at[i];

		if (named->present || passes(&cutoff, named->seen))
			insert(table, named);
		else
			free(named);
	}
	table->sorted = table->all.count;
}

static int write_names(const struct id_table *table, const char *path)
{
	FILE *file = fopen(path, "wxe");
	uint32_t now = (uint32_t)time(NULL);

	if (!file)
		return -errno;

	int error = fputs(HEADER, file) < 0 ? -errno : 0;

	ARRAY_FOREACH(named, table->all)
		if (!error && fprintf(file, "%d %u %s\n", (*named)->id,
				      (*named)->present ? now : (*named)->seen, (*named)->name) < 0)
			error = -errno;
	return fclose(file) && !error ? -errno : error;
}

int id_table_save(struct id_table *table)
{
	char *draft = mem_format("%s.new", table->path);

	/* libpcp_pmda is slow to load a file in any other order. */
	sort(table);
	if (table->all.count > ID_NAMES_MAX)
		forget_oldest(table);
	unlink(draft);

	int error = write_names(table, draft);

	if (!error && rename(draft, table->path))
		error = -errno;
	if (error)
		unlink(draft);
	free(draft);
	table->unsaved = error;
	return error;
}
