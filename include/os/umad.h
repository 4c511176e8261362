/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The only user of libibumad: lists devices, opens ports, and moves MADs without blocking. */
#pragma once

#include "core/engine.h"

enum { AGENT_SMP_LID, AGENT_SMP_DIRECT, AGENT_SA, AGENT_PMA, AGENTS };

struct umad_handle {
	int fd;
	int agent[AGENTS]; /* negative where the class could not be registered */
};

/* A MAD behind the kernel's header. */
struct umad_message {
	uint64_t header[8];
	uint8_t mad[MAD_BYTES];
};

void umad_each_device(void (*take)(void *context, const char *name), void *context);

/* Succeeds if SMPs, or general services, or both can be sent. */
int umad_handle_open(struct umad_handle *handle, const char *device, uint8_t port);
void umad_handle_close(const struct umad_handle *handle);
bool umad_handle_has_smi(const struct umad_handle *handle);
bool umad_handle_has_gsi(const struct umad_handle *handle);

void umad_message_fill(struct umad_message *message, const struct umad_handle *handle,
		       const struct packet *packet, uint16_t pkey_index);
int umad_message_send(int fd, const struct umad_message *message);
/* The MAD's length, -EAGAIN if there is none, or another error if the device has gone. */
int umad_message_receive(int fd, struct umad_message *message);
/* Whether it is the kernel's notice that a query went unanswered. */
bool umad_message_is_lost(const struct umad_message *message);
