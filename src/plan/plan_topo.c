/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ibdm's .topo: a line "TYPE NAME" for each system, then "PORT -4x-50G-> TYPE NAME PORT". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/plan_forms.h"

#define LINK_WORDS 5

struct topo {
	struct plan_reader *reader;
	struct plan_end system; /* whose ports follow; its node is NULL if there is none */
	char name[LINES_LINE_MAX + 1];
};

/* Up to a comment. Returns how many there are, or one more than LINK_WORDS. */
static size_t split_words(char *line, char *words[LINK_WORDS + 1])
{
	size_t count = 0;

	for (char *word; count <= LINK_WORDS && (word = strsep(&line, " \t")) && *word != '#';)
		if (*word)
			words[count++] = word;
	return count;
}

static bool is_arrow(const char *word)
{
	size_t length = strlen(word);

	return *word == '-' && length >= 2 && !strcmp(word + length - 2, "->");
}

bool plan_is_topo_line(const char *line)
{
	char copy[LINES_LINE_MAX + 1], *words[LINK_WORDS + 1];

	return split_words(memcpy(copy, line, strlen(line) + 1), words) == LINK_WORDS &&
	       is_arrow(words[1]) && strchr(words[0], 'P');
}

/* An arrow may give the width, a lane's speed, both or neither. The usual width is 4x. */
static bool take_arrow(char *arrow, uint32_t *megabits)
{
	unsigned long lanes = 4;
	uint32_t lane = 0;

	for (char *word, *rest; (word = strsep(&arrow, "->"));) {
		unsigned long number = strtoul(word, &rest, 10);

		if (!strcasecmp(rest, "x") && number >= 1 && number <= 12)
			lanes = number;
		else if (*word && !(lane = plan_lane_speed(word)))
			return false;
	}
	*megabits = (uint32_t)lanes * lane;
	return true;
}

static struct plan_end system_of(const char *type, char *name)
{
	return (struct plan_end){ .node = name,
				  .kind = strncasecmp(type, "HCA", 3) ? PLANNED_ANY
								      : PLANNED_HOST };
}

static void read_link(struct topo *topo, char *words[LINK_WORDS])
{
	struct plan_end end[2] = { topo->system, system_of(words[2], words[3]) };
	char *labels[2] = { words[0], words[4] };
	char parts[2][PLAN_PART_SIZE];
	uint32_t megabits = 0;

	if (!end[0].node) {
		plan_complain(topo->reader, "a port with no line TYPE NAME above it");
		return;
	}
	for (int i = 0; i < 2; i++) {
		if (!plan_port(labels[i], &end[i], parts[i])) {
			plan_complain(topo->reader,
				      "\"%.40s\" is not a port, such as P7 or mlx5_0/P1",
				      labels[i]);
			return;
		}
	}
	if (!take_arrow(words[1], &megabits))
		plan_complain(topo->reader,
			      "the arrow holds no width and speed, as -4x-50G-> does");
	plan_add(topo->reader, end, megabits);
}

static void take_line(void *context, char *line)
{
	struct topo *topo = context;
	char *words[LINK_WORDS + 1];
	bool has_arrow = strstr(line, "->"), is_indented = *line == ' ' || *line == '\t';
	size_t count = split_words(line, words);

	if (!count || topo->reader->full)
		return;
	if (count == LINK_WORDS && is_arrow(words[1])) {
		read_link(topo, words);
	} else if (count >= 2 && *words[1] != '-' && (count == 2 || !strncmp(words[2], "CFG", 3))) {
		snprintf(topo->name, sizeof(topo->name), "%s", words[1]);
		topo->system = system_of(words[0], topo->name);
	} else {
		plan_complain(topo->reader, "neither TYPE NAME nor PORT -> TYPE NAME PORT");
		/* It may have been meant as a system, whose ports must not go to the one before. */
		if (!has_arrow && !is_indented)
			topo->system.node = NULL;
	}
}

void plan_read_topo(struct plan_reader *reader)
{
	struct topo topo = { .reader = reader };

	lines_read(reader->text, reader->length, reader->report, take_line, &topo);
}
