/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device's link to its PCI Express slot. */
#pragma once

#include <stdint.h>

/* Lanes, and megatransfers a second; 0 where not known. */
struct pcie_link {
	uint32_t width, speed;
	uint32_t max_width, max_speed; /* the most that both the device and its slot offer */
};
