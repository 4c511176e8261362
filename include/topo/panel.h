/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The labels on a switch's panel, and the chip's numbers for them. The layout is told from the
 * switch's count of ports, so a better source, such as the PLLP register, would change only this.
 */
#pragma once

#include "topo/graph.h"

/* The numbers of a label as it was written, such as 1, 4 and 2 for "1/4/2". */
struct panel_label {
	uint8_t count;
	uint8_t at[4];
};

/* Two kinds of label can be read in two ways on a split-ready switch. These choose the second. */
enum {
	PANEL_BARE_IS_LABEL = 1, /* "21" is the panel's port 21, and not the chip's */
	PANEL_FIRST_IS_CAGE = 2, /* "1/2" is the second half of cage 1, and not port 2 of chip 1 */
	PANEL_READINGS = 4
};

/* The chip's number, or 0 if such a switch has no such port. `port_count` is 0 if not known. */
uint8_t panel_port(uint8_t port_count, struct panel_label label, unsigned reading);
bool panel_is_split_ready(uint8_t port_count);
/* As "1/11/1". Empty where the label is just the port's number, or is not known. */
struct words panel_label(const struct graph_port *port);
