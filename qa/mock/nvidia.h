/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdint.h>

/* Takes the model's reply to a MAD. Where that refuses what the tools need, answers instead. */
void satisfy_nvidia_tools(uint8_t *mad);
