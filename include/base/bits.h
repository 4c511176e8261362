/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of small numbers, held in one word. */
#pragma once

#define BIT(n) (1U << (n))

/* Each member of a 32-bit set, lowest first. */
#define BITS_FOREACH(n, set)                                                                       \
	for (unsigned n##_rest = (set), n; n##_rest && (n = (unsigned)__builtin_ctz(n##_rest), 1); \
	     n##_rest &= n##_rest - 1)
