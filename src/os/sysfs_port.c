/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/sysfs_port.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define BYTES_PER_MEGABIT 125000

bool sysfs_port_serves_link(const struct sysfs_port *port)
{
	return port->local && !local_port_reads_link(port->port->target->self);
}

bool sysfs_port_serves_counters(const struct sysfs_port *port)
{
	return port->local && !local_port_reads_counters(port->port->target->self);
}

static struct file_query state_file(const struct sysfs_port *port, enum link_part part)
{
	return device_port_file(port->local, part == PART_PHYS_STATE ? "phys_state" : "state",
				sysfs_read_text, port->since);
}

static struct file_query rate_file(const struct sysfs_port *port)
{
	return device_port_file(port->local, "rate", sysfs_read_text, port->since);
}

static struct file_query layer_file(const struct sysfs_port *port)
{
	return device_port_file(port->local, "link_layer", sysfs_read_text, port->static_since);
}

/* Only for a counter that has a file. */
static struct file_query counter_file(const struct sysfs_port *port, enum counter counter)
{
	const struct counter_info *info = &counter_table[counter];
	bool wide = info->wide_file && port->local->has_counters_ext;
	char name[80];

	snprintf(name, sizeof(name), wide ? "counters_ext/%s" : "counters/%s",
		 wide ? info->wide_file : info->file);
	return device_port_file(port->local, name, sysfs_read_counter, port->since);
}

void sysfs_port_ask_link(const struct sysfs_port *port, struct read_batch *batch,
			 enum link_part part)
{
	if (!sysfs_port_serves_link(port))
		return;
	read_batch_add(batch, state_file(port, part));
	if (part == PART_RATE) {
		read_batch_add(batch, rate_file(port));
		read_batch_add(batch, layer_file(port));
	}
}

void sysfs_port_ask_counter(const struct sysfs_port *port, struct read_batch *batch,
			    enum counter counter)
{
	if (sysfs_port_serves_counters(port) && counter_table[counter].file)
		read_batch_add(batch, counter_file(port, counter));
}

static bool look_up_state(const struct sysfs_port *port, enum link_part part, uint8_t *state)
{
	const char *text = cached_text(state_file(port, part));
	uint64_t number;

	if (!text || !sysfs_parse_leading(text, &number) || number > UINT8_MAX)
		return false;
	*state = (uint8_t)number;
	return true;
}

static bool look_up_counter(const struct sysfs_port *port, enum counter counter, uint64_t *reading)
{
	const char *text =
		counter_table[counter].file ? cached_text(counter_file(port, counter)) : NULL;

	return text && text_to_number(text, reading);
}

void sysfs_port_feed(const struct sysfs_port *port, struct monitor *monitor)
{
	uint64_t reading;
	uint8_t state;

	if (sysfs_port_serves_link(port) && look_up_state(port, PART_STATE, &state))
		monitor_set_link_state(monitor, port->port, state,
				       cached_time(state_file(port, PART_STATE)));
	if (!sysfs_port_serves_counters(port))
		return;
	for (enum counter counter = 0; counter < COUNTERS; counter++)
		if (look_up_counter(port, counter, &reading))
			monitor_count_sysfs(monitor, port->port, counter, reading,
					    cached_time(counter_file(port, counter)));
}

bool sysfs_port_has_counter(const struct sysfs_port *port, enum counter counter)
{
	uint64_t reading;

	return look_up_counter(port, counter, &reading);
}

/* As "400 Gb/sec (4X NDR)"; old kernels leave SDR out. */
static bool parse_rate(const char *text, struct link_view *view)
{
	char *end;
	double gigabits = strtod(text, &end);
	const char *details = strchr(end, '(');

	if (end == text || !(gigabits >= 0 && gigabits < 1e6))
		return false;
	view->megabits = (uint64_t)(gigabits * 1000);
	if (!details)
		return true;
	view->link.lanes = (uint8_t)strtoul(details + 1, &end, 10);
	end += strspn(end, "X ");
	/* NOLINTNEXTLINE(bugprone-too-small-loop-variable): the bound is a small constant */
	for (uint8_t speed = SPEED_SDR; speed < SPEEDS; speed++) {
		const char *name = speed_table[speed].generation;

		if (!strncmp(end, name, strlen(name)) && end[strlen(name)] == ')')
			view->link.speed = speed;
	}
	if (*end == ')')
		view->link.speed = SPEED_SDR;
	return true;
}

static bool view_rate(const struct sysfs_port *port, struct link_view *view)
{
	const char *rate = cached_text(rate_file(port)), *layer = cached_text(layer_file(port));

	if (!rate || !parse_rate(rate, view))
		return false;
	/* An Ethernet port's width and generation are only the kernel's way to spell its speed. */
	view->bandwidth = !view->link.speed || (layer && !strcmp(layer, "Ethernet"))
				  ? view->megabits * BYTES_PER_MEGABIT
				  : link_bandwidth(&view->link);
	return true;
}

bool sysfs_port_view_link(const struct sysfs_port *port, enum link_part part,
			  struct link_view *view)
{
	*view = (struct link_view){ 0 };
	if (part == PART_PHYS_STATE)
		return look_up_state(port, part, &view->link.phys_state);

	bool known = look_up_state(port, part, &view->link.state);

	if (part == PART_STATE)
		return known;
	return view->link.state == LINK_DOWN || view_rate(port, view);
}
