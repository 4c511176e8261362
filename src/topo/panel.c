/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "topo/panel.h"

#define PORT_MAX 254

struct layout {
	unsigned cages;
	unsigned sockets; /* in a cage */
	unsigned halves; /* the chip's numbers for a socket: 2 if the switch is split-ready */
};

/* Quantum and Quantum-2. The port of the aggregation node, if there is one, comes last. */
static const struct layout *layout_of(uint8_t port_count)
{
	static const struct layout layouts[] = {
		{ 40, 1, 1 }, { 40, 1, 2 }, { 32, 2, 1 }, { 32, 2, 2 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		unsigned ports = layouts[i].cages * layouts[i].sockets * layouts[i].halves;

		if (port_count == ports || port_count == ports + 1)
			return &layouts[i];
	}
	return NULL;
}

bool panel_is_split_ready(uint8_t port_count)
{
	const struct layout *layout = layout_of(port_count);

	return layout && layout->halves > 1;
}

/* The place of the nth of `size` things in a group, among those of all groups; or 0. */
static unsigned within(unsigned group, unsigned nth, unsigned size)
{
	return group && nth && nth <= size ? (group - 1) * size + nth : 0;
}

/* A number that is too high for the panel can only be the chip's. */
static unsigned by_socket(const struct layout *layout, unsigned socket)
{
	return socket > layout->cages * layout->sockets ? socket
							: within(socket, 1, layout->halves);
}

static unsigned by_cage(const struct layout *layout, const uint8_t *at, unsigned count)
{
	if (layout->sockets == 1)
		return count == 2 ? within(at[0], at[1], layout->halves) : 0;
	return within(within(at[0], at[1], layout->sockets), count == 3 ? at[2] : 1,
		      layout->halves);
}

uint8_t panel_port(uint8_t port_count, struct panel_label label, unsigned reading)
{
	/* Of any other switch, the label itself tells the most. */
	const struct layout guess = { PORT_MAX, 2, label.count == 4 ? 2 : 1 };
	const struct layout *layout = layout_of(port_count) ? layout_of(port_count) : &guess;
	const uint8_t *at = label.at;
	unsigned port = 0;

	if (label.count == 1)
		port = reading & PANEL_BARE_IS_LABEL ? by_socket(layout, at[0]) : at[0];
	else if (label.count == 2 && at[0] == 1 &&
		 !(reading & PANEL_FIRST_IS_CAGE && at[1] == 2 && layout->halves > 1))
		port = by_socket(layout, at[1]);
	else if (label.count == 2)
		port = by_cage(layout, at, 2);
	else if (label.count && at[0] == 1)
		port = by_cage(layout, at + 1, label.count - 1U);
	return port <= PORT_MAX ? (uint8_t)port : 0;
}

struct words panel_label(const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	const struct layout *layout = layout_of(node->port_count);

	if (node->kind != GRAPH_SWITCH || !layout || !port->number ||
	    layout->sockets * layout->halves == 1)
		return (struct words){ "" };

	unsigned socket = (port->number - 1U) / layout->halves,
		 half = (port->number - 1U) % layout->halves;

	if (socket >= layout->cages * layout->sockets)
		return (struct words){ "" };

	/* A socket has halves only while a splitter cable is in it. */
	bool is_split = half || (layout->halves > 1 && port->number + 1U < node->ports.count &&
				 graph_neighbour(node->ports.at[port->number + 1]));

	return words_format("1/%u%s%s", socket / layout->sockets + 1,
			    layout->sockets > 1 ? words_format("/%u", socket % 2 + 1).text : "",
			    is_split ? words_format("/%u", half + 1).text : "");
}
