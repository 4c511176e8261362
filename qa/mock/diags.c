/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded beside umad.c, so that programs built on libibmad reach the modelled fabric too. The
 * agent reads and writes a port itself, but they leave that to libibumad, which would first ask
 * sysfs and the kernel. They must name their port.
 */
#include <errno.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"

/* libibumad's header is not included, since only newer ones have this. */
struct device_pair {
	struct {
		char name[20];
		uint32_t port;
	} smi, gsi;
};

int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t port, struct device_pair *pair,
				     unsigned enforce_smi);
int umad_init(void);
size_t umad_size(void);
void *umad_get_mad(struct ib_user_mad *umad);
int umad_send(int fd, int agent, struct ib_user_mad *umad, int length, int timeout, int retries);
int umad_recv(int fd, struct ib_user_mad *umad, int *length, int timeout);

int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t port, struct device_pair *pair,
				     UNUSED unsigned enforce_smi)
{
	if (!name)
		return -ENODEV;
	snprintf(pair->smi.name, sizeof(pair->smi.name), "%s", name);
	pair->smi.port = port;
	pair->gsi = pair->smi;
	return 0;
}

int umad_init(void)
{
	return 0;
}

size_t umad_size(void)
{
	return sizeof(struct ib_user_mad);
}

void *umad_get_mad(struct ib_user_mad *umad)
{
	return umad->data;
}

int umad_send(int fd, int agent, struct ib_user_mad *umad, int length, UNUSED int timeout,
	      UNUSED int retries)
{
	umad->hdr.id = (uint32_t)agent;
	return write(fd, umad, sizeof(*umad) + (size_t)length) < 0 ? -EIO : 0;
}

/* The model answers all that these programs ask, so only a busy host could make them time out. */
int umad_recv(int fd, struct ib_user_mad *umad, int *length, UNUSED int timeout)
{
	if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 60000) != 1)
		return -ETIMEDOUT;

	ssize_t got = read(fd, umad, sizeof(*umad) + (size_t)*length);

	if (got < (ssize_t)sizeof(*umad))
		return -EIO;
	*length = (int)((size_t)got - sizeof(*umad));
	return (int)umad->hdr.id;
}
