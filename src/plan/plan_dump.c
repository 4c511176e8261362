/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The output of ibnetdiscover, as a topology file or as the list of ports that -p gives. A capture
 * from a terminal also has prompts and warnings, so a line that is like neither is passed over.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"
#include "plan/plan_forms.h"

struct dump {
	struct plan_reader *reader;
	/* The node whose ports follow. After a line that could not be read, it is lost. */
	enum { NO_NODE, LOST_NODE, IN_NODE } state;
	struct plan_end node;
	char name[LINES_LINE_MAX + 1];
};

/* Takes out colours, cursor movements and window titles, and makes each run of blanks one space. */
static char *without_escapes(char *line)
{
	char *out = line;

	for (const char *in = line; *in;) {
		if (*in == ' ' || *in == '\t') {
			if (out > line && out[-1] != ' ')
				*out++ = ' ';
			in++;
			continue;
		}
		if (*in != '\033') {
			*out++ = *in++;
			continue;
		}
		if (in[1] == '[')
			in += 2 + strspn(in + 2, "0123456789;?");
		else if (in[1] == ']')
			in += 2 + strcspn(in + 2, "\a");
		else if (in[1] == '(')
			in += 2;
		in += *in != '\0';
	}
	*out = '\0';
	return plan_trim(line);
}

/* A terminal may have lost every tab, as in Switch41"S-...". But "Switch1#" is a prompt. */
static bool starts_node(const char *line)
{
	char type[8], after[2] = "";

	return sscanf(line, "%7[A-Za-z] %*[0-9] %1s", type, after) >= 1 &&
	       (!strcmp(type, "Switch") || !strcmp(type, "Ca") || !strcmp(type, "Hca") ||
		!strcmp(type, "Rt")) &&
	       (*after == '"' ||
		(line[strlen(type)] == ' ' && isdigit((unsigned char)line[strlen(type) + 1])));
}

/* The shell's notice of a job, "[1]+ Done", starts in the same way, and so does a time of day. */
static bool starts_port(const char *line)
{
	const char *number = *line == '[' ? line + 1 + (line[1] == ' ') : "";
	size_t digits = strspn(number, "0123456789");

	return digits && strncmp(number + digits, "]+", 2) != 0 && number[digits] != ':';
}

static bool starts_listed_port(const char *line)
{
	return (!strncmp(line, "SW ", 3) || !strncmp(line, "CA ", 3) || !strncmp(line, "RT ", 3)) &&
	       strstr(line, " 0x");
}

bool plan_is_dump_line(const char *line)
{
	char copy[LINES_LINE_MAX + 1];
	const char *clean = without_escapes(memcpy(copy, line, strlen(line) + 1));

	return (starts_node(clean) && strchr(clean, '"')) || starts_listed_port(clean);
}

/* Cuts out the text between two marks, if it comes next, and moves past it. */
static char *enclosed(char **at, char open, char close)
{
	char *start = *at + strspn(*at, " \t");
	char *stop = *start == open ? strchr(start + 1, close) : NULL;

	if (!stop)
		return NULL;
	*stop = '\0';
	*at = stop + 1;
	return plan_trim(start + 1);
}

static bool take_number(const char *text, struct plan_end *end)
{
	uint64_t number = 0;

	if (!text || !text_to_number(text, &number) || !number || number >= UINT8_MAX)
		return false;
	end->port = (uint8_t)number;
	return true;
}

/* "[7]", then a director's "[ext 3]" and an adapter's "(GUID)" if they are there. */
static bool take_port(char **at, struct plan_end *end)
{
	if (!take_number(enclosed(at, '[', ']'), end))
		return false;
	enclosed(at, '[', ']');

	const char *guid = enclosed(at, '(', ')');

	return !guid || text_to_guid(guid, &end->guid);
}

/* "S-GUID" or "H-GUID". A file that was written by hand, as for ibsim, has a name instead. */
static bool take_node(char **at, struct plan_end *end)
{
	char *id = enclosed(at, '"', '"');

	if (!id || !*id)
		return false;
	if (strlen(id) != 18 || id[1] != '-' || !text_to_guid(id + 2, &end->node_guid)) {
		end->node = id;
	} else if (*id == 'S') {
		end->kind = PLANNED_SWITCH;
		end->guid = end->node_guid;
	} else if (*id == 'H') {
		end->kind = PLANNED_HOST;
	}
	return true;
}

/* It runs to the comment's last quote, since ibnetdiscover does not escape those within. */
static bool take_description(char **at, struct plan_end *end)
{
	char *first = strchr(*at, '"'), *last = strrchr(*at, '"');

	if (!first)
		return true;
	*last = '\0';
	*at = last + 1;
	if (end->node_guid)
		end->node = first + 1;
	return first != last;
}

static uint32_t speed_among(char *words)
{
	uint32_t megabits;

	for (const char *word; (word = strsep(&words, " \t"));)
		if (isdigit((unsigned char)*word) && strchr(word, 'x') &&
		    plan_speed(word, &megabits))
			return megabits;
	return 0;
}

static void add(struct dump *dump, const struct plan_end end[2], uint32_t megabits)
{
	for (int i = 0; i < 2; i++)
		if (end[i].node && description_is_aggregation_node(end[i].node))
			return;
	plan_add(dump->reader, end, megabits);
}

static void read_node(struct dump *dump, char *line)
{
	char *at = line + strcspn(line, "\"");

	dump->node = (struct plan_end){ 0 };
	if (!take_node(&at, &dump->node) || !take_description(&at, &dump->node)) {
		plan_complain(
			dump->reader,
			"a node's line is cut short or lacks a quote; its ports are left out");
		dump->state = LOST_NODE;
		return;
	}
	snprintf(dump->name, sizeof(dump->name), "%s", dump->node.node ? dump->node.node : "");
	dump->node.node = dump->name;
	dump->state = IN_NODE;
}

static void read_port(struct dump *dump, char *at)
{
	struct plan_end end[2] = { dump->node };

	if (dump->state == NO_NODE) {
		plan_complain(dump->reader, "ports with no Switch or Ca line above them");
		dump->state = LOST_NODE;
	}
	if (dump->state == LOST_NODE)
		return;
	if (take_port(&at, &end[0]) && take_node(&at, &end[1]) && take_port(&at, &end[1]) &&
	    take_description(&at, &end[1]))
		add(dump, end, speed_among(at));
	else
		plan_complain(
			dump->reader,
			"a port's line is cut short, or is not [PORT] \"NODE\"[PORT] # \"NAME\"");
}

/* "SW LID PORT GUID" */
static bool take_listed_end(char **at, struct plan_end *end)
{
	char type[3], port[8], guid[20];
	int length = 0;

	if (sscanf(*at, " %2s %*s %7s %19s%n", type, port, guid, &length) != 3)
		return false;
	*at += length;
	end->kind = *type == 'S' ? PLANNED_SWITCH : *type == 'C' ? PLANNED_HOST : PLANNED_ANY;
	return take_number(port, end) && text_to_guid(guid, &end->guid);
}

/* "END 4x HDR - END ( 'NAME' - 'NAME' )". A port with no cable has only one end and one name. */
static void read_listed_port(struct dump *dump, char *line)
{
	struct plan_end end[2] = { 0 };
	char *quote = strchr(line, '\''), *dash = strstr(line, " - ");

	if (quote && (!dash || dash > quote))
		return;

	char *between = quote ? strstr(quote + 1, "' - '") : NULL, *last = strrchr(line, '\'');
	char *near = line, *far = dash ? dash + 3 : NULL;
	uint32_t megabits;

	if (between && last > between + 4) {
		*dash = *quote = *between = *last = '\0';
		end[0].node = quote + 1;
		end[1].node = between + 5;
		if (take_listed_end(&near, &end[0]) && take_listed_end(&far, &end[1])) {
			add(dump, end, plan_speed(near, &megabits) ? megabits : 0);
			return;
		}
	}
	plan_complain(dump->reader, "a line of ibnetdiscover -p is cut short or garbled");
}

static void take_line(void *context, char *raw)
{
	struct dump *dump = context;
	char *line = without_escapes(raw);

	if (dump->reader->full)
		return;
	if (starts_node(line))
		read_node(dump, line);
	else if (starts_port(line))
		read_port(dump, line);
	else if (starts_listed_port(line))
		read_listed_port(dump, line);
	else if (strstr(line, "guid=0x")) /* The next node begins, even if its line is garbled. */
		dump->state = NO_NODE;
	else if (*line != '#' && strstr(line, "\"["))
		plan_complain(dump->reader, "a port's line does not start with [PORT]");
}

void plan_read_dump(struct plan_reader *reader)
{
	struct dump dump = { .reader = reader };

	lines_read(reader->text, reader->length, reader->report, take_line, &dump);
}
