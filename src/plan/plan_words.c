/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How plans spell a port and a speed. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mad/speed.h"
#include "plan/plan_forms.h"

#define PORT_MAX 254
#define SPELLING_SIZE 48
/* One SDR lane. No link has that many Gb/s, so a bare number shows its own unit. */
#define MEGABITS_MIN 2500
#define MEGABITS_MAX 2400000

char *plan_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t\n");
}

/* In lower case and without blanks. False if it is too long to be a port or a speed. */
static bool squeeze(char out[SPELLING_SIZE], const char *text)
{
	size_t length = 0;

	for (; *text && length < SPELLING_SIZE - 1; text++)
		if (!isspace((unsigned char)*text))
			out[length++] = (char)tolower((unsigned char)*text);
	out[length] = '\0';
	return !*text;
}

/* Whether the whole text has that shape, in which # is a number of up to three digits. */
static bool has_shape(const char *text, const char *shape, unsigned *numbers)
{
	for (; *shape; shape++) {
		if (*shape != '#') {
			if (*text++ != *shape)
				return false;
			continue;
		}

		size_t digits = strspn(text, "0123456789");

		if (!digits || digits > 3)
			return false;
		*numbers++ = (unsigned)strtoul(text, NULL, 10);
		text += digits;
	}
	return !*text;
}

/*
 * A number as a spreadsheet shows it. The last comma or point is the decimal one, unless it
 * repeats. So "200,000" is 200, which as a speed is right in whichever country it was written.
 */
static double take_decimal(const char **at)
{
	const char *text = *at;
	size_t length = strspn(text, "0123456789.,'"), point = length;
	double value = 0, scale = 1;
	unsigned exponent;

	for (size_t i = 0; i < length; i++)
		if (text[i] == '.' || text[i] == ',')
			point = strchr(text, text[i]) == text + i ? i : length;
	for (size_t i = 0; i < length; i++) {
		if (!isdigit((unsigned char)text[i]))
			continue;
		value = value * 10 + (text[i] - '0');
		scale *= i > point ? 10 : 1;
	}
	*at += length;
	if (has_shape(*at, "e+#", &exponent))
		for (*at = ""; exponent; exponent--)
			value *= 10;
	return value / scale;
}

/* As "7", "Port 1/4/2" or "sw4p2". Its count is 0 if the text is no such thing. */
static struct panel_label numbers_of(const char *text)
{
	static const char *const prefixes[] = { "port", "p", "swp" };
	struct panel_label label = { 0 };
	unsigned n[4] = { 1 };
	uint8_t count = 1;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(text, prefixes[i], strlen(prefixes[i])))
			text += strlen(prefixes[i]);
	/* A switch's own commands say "IB1/7". But "ib1" is a host's interface. */
	if (!strncmp(text, "ib", 2) && strchr(text, '/'))
		text += 2;
	if (has_shape(text, "sw#p#", n + 1) || has_shape(text, "#/#/#", n)) {
		count = 3;
	} else if (has_shape(text, "#/#/#/#", n)) {
		count = 4;
	} else if (has_shape(text, "#/#", n)) {
		count = 2;
	} else {
		double number = take_decimal(&text);

		n[0] = !*text && number <= PORT_MAX && number == (unsigned)number ? (unsigned)number
										  : 0;
	}
	for (uint8_t i = 0; i < count; i++) {
		if (!n[i] || n[i] > PORT_MAX)
			return (struct panel_label){ 0 };
		label.at[label.count++] = (uint8_t)n[i];
	}
	return label;
}

/* What follows the node's name, if the cell is a whole description, as "gpu1.a ibp3s0"; or NULL. */
static const char *after_node(const char *label, const char *node)
{
	size_t whole = strlen(node), host = strcspn(node, ". ");

	if (whole && !strncasecmp(label, node, whole) && strspn(label + whole, " _"))
		return label + whole + strspn(label + whole, " _");
	if (host && !strncasecmp(label, node, host) && strspn(label + host, ". ") &&
	    strchr(label, ' '))
		return strchr(label, ' ') + 1;
	return NULL;
}

static bool names_adapter(const char *text)
{
	static const char *const families[] = {
		"mlx", "hca-", "ibp", "ibs", "hfi", "qib", "mthca"
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (!strncasecmp(text, families[i], strlen(families[i])) &&
		    isdigit((unsigned char)text[strlen(families[i])]))
			return true;
	return false;
}

/* As "mlx5_3", "ib0", "mlx5_3/P1" or "HCA-2:1". Returns the port, or 0. */
static unsigned named_port(const char *name, struct plan_end *end, char part[PLAN_PART_SIZE])
{
	size_t length = strcspn(name, "/:");
	char rest[SPELLING_SIZE] = "";
	struct panel_label port = { 0 };

	if (name[length] && squeeze(rest, name + length + 1))
		port = numbers_of(rest);
	if (names_adapter(name))
		end->kind = PLANNED_HOST;
	end->is_name = port.count != 1 || end->kind != PLANNED_HOST;
	if (end->is_name)
		length = strlen(name);
	if (!length || length >= PLAN_PART_SIZE)
		return 0;
	snprintf(part, PLAN_PART_SIZE, "%.*s", (int)length, name);
	end->part = part;
	return end->is_name ? 1 : port.at[0];
}

/* A port of one of a director's chips, which is named as in its description. */
static unsigned director_port(const char *text, char part[PLAN_PART_SIZE])
{
	unsigned n[3];

	if (has_shape(text, "l#/p#", n)) {
		n[2] = n[1];
		n[1] = 1;
	} else if (!has_shape(text, "blade#_port#/#", n) && !has_shape(text, "l#/u#/p#", n) &&
		   !has_shape(text, "s#/u#/p#", n)) {
		return 0;
	}
	snprintf(part, PLAN_PART_SIZE, "%c%02u/U%u", *text == 's' ? 'S' : 'L', n[0], n[1]);
	return n[2];
}

bool plan_port(char *label, struct plan_end *end, char part[PLAN_PART_SIZE])
{
	const char *rest = after_node(label, end->node), *own = rest ? rest : label;
	char text[SPELLING_SIZE] = "";
	unsigned port = 0, n[2];

	if (!squeeze(text, own))
		return false;
	end->label = label;
	end->panel = numbers_of(text);
	if (end->panel.count) {
		/* A director's slot, chip and port fit no panel, and end in the port. */
		port = panel_port(0, end->panel, 0);
		if (!port && end->panel.count == 3)
			port = end->panel.at[2];
	} else if (has_shape(text, "ibport#", n)) {
		/* UFM's lists of hosts count a server's ports so, and name the adapter as the
		 * device. */
		end->kind = PLANNED_HOST;
		port = n[0];
	} else if ((port = director_port(text, part))) {
		end->kind = PLANNED_SWITCH;
		end->part = part;
	} else if (has_shape(text, "u#/p#", n)) {
		/* ibdm counts a system's chips, and a host's nth calls itself HCA-n. */
		snprintf(part, PLAN_PART_SIZE, end->kind == PLANNED_HOST ? "HCA-%u" : "U%u", n[0]);
		if (end->kind == PLANNED_HOST || n[0] > 1)
			end->part = part;
		port = n[1];
	} else if (rest || (isalpha((unsigned char)*text) && strpbrk(text, "0123456789"))) {
		/* Such a name may be anything, but "spare" and "3-Jan" are none. */
		port = named_port(own, end, part);
	}
	end->port = (uint8_t)port;
	return port && port <= PORT_MAX;
}

/* The nominal Mb/s of one lane, as ibstat counts them. */
static uint32_t generation(const char *name, size_t length)
{
	return speed_table[speed_named(name, length)].nominal;
}

static uint32_t rate(const char *text)
{
	static const char *const units[] = { "",       "g", "gb", "gbps", "gb/s", "gb/sec",
					     "gbit/s", "m", "mb", "mbps", "mb/s", "mbit/s" };
	double value = take_decimal(&text);

	if (value < MEGABITS_MIN)
		value *= 1000;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(text, units[i]) && value >= MEGABITS_MIN && value <= MEGABITS_MAX)
			return (uint32_t)value;
	return 0;
}

uint32_t plan_lane_speed(const char *text)
{
	char lower[SPELLING_SIZE] = "";

	if (!squeeze(lower, text))
		return 0;
	return isdigit((unsigned char)*lower) ? rate(lower) : generation(lower, strlen(lower));
}

bool plan_speed(const char *text, uint32_t *megabits)
{
	char lower[SPELLING_SIZE] = "", *rest;

	*megabits = 0;
	if (!squeeze(lower, text))
		return false;

	unsigned long lanes = strtoul(lower, &rest, 10);

	if (*rest == 'x' && lanes >= 1 && lanes <= 12)
		*megabits = (uint32_t)lanes * plan_lane_speed(rest + 1);
	else if (isdigit((unsigned char)*lower))
		*megabits = rate(lower);
	else if (generation(lower, strlen(lower)))
		*megabits = 4 * generation(lower, strlen(lower));
	else if (generation(lower, 3))
		*megabits = rate(lower + 3);
	return *megabits;
}
