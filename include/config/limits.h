/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thresholds of findings, which "limit NAME VALUE" changes.
 * docs/reference/limits.md has their sources. */
#pragma once

/* clang-format off */
/* Id, name in the config, default, and the least and the most that it may be. */
#define LIMIT_LIST(X) \
	X(BER,        "ber",        1e-14,        1e-20, 1e-3) \
	X(BER_FDR,    "ber-fdr",    1e-12,        1e-20, 1e-3) \
	X(BER_RAW,    "ber-raw",    4e-4,         1e-20, 1) \
	X(BER_EFFECTIVE, "ber-effective", 1e-12,  1e-20, 1) \
	X(ERRORS,     "errors",     10,           1,     1e9) \
	X(ERROR_RATE, "error-rate", 120.0 / 3600, 0,     1e15) \
	X(DROPS,      "drops",      2,            1,     DROPS_MAX) \
	X(DISCARDS,   "discards",   100,          1,     1e9) \
	X(CONGESTION, "congestion", 10,           0.001, 100) \
	X(WAIT_RATE,  "wait-rate",  LIMIT_UNSET,  0,     1e15) \
	X(RETRIES,    "retries",    10,           1,     1e9)

#define DROPS_MAX 1000
#define LIMIT_UNSET (-1) /* the default of one that applies only if the config gives it */

#define LIMIT_ID(id, ...) LIMIT_##id,
#define LIMIT_DEFAULT(id, name, value, ...) value,
enum limit { LIMIT_LIST(LIMIT_ID) LIMITS };

struct limits {
	double of[LIMITS];
};

#define LIMITS_DEFAULT ((struct limits){ { LIMIT_LIST(LIMIT_DEFAULT) } })
/* clang-format on */
