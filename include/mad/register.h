/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of NVIDIA's registers holds each page, and how a request selects it. */
#pragma once

#include "mad/vendor.h"

/* The first of a register's blocks, which is all that the agent reads. */
#define REGISTER_BYTES 220

uint16_t register_id(enum register_page page);
/* Fills in the index fields of a register that is all zeros. */
void register_select(uint8_t *data, struct register_query query);
/* Whether a reply repeats those fields. */
bool register_is_selected(const uint8_t *data, struct register_query query);
