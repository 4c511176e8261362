/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "privsep/umad_handle.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <unistd.h>

bool umad_handle_has_smi(const struct umad_handle *handle)
{
	return handle->agent[CLASS_SUBN] >= 0 && handle->agent[CLASS_SUBN_DIRECT] >= 0;
}

bool umad_handle_has_gsi(const struct umad_handle *handle)
{
	return handle->agent[CLASS_SA] >= 0 && handle->agent[CLASS_PERF] >= 0;
}

bool umad_handle_is_denied(const struct umad_handle *handle)
{
	for (unsigned i = 0; i < CLASSES; i++)
		if (i != CLASS_VENDOR && handle->agent[i] == -EACCES)
			return true;
	return false;
}

/* libibumad returns -EPERM whatever the cause. Only errno tells a denial from a missing QP. */
static int register_class(int fd, unsigned class)
{
	errno = 0;

	int agent =
		umad_register(fd, class_table[class].number, class_table[class].version, 0, NULL);

	return agent < 0 && errno == EACCES ? -EACCES : agent;
}

int umad_handle_open(struct umad_handle *handle, const char *device, uint8_t port)
{
	/* libibumad warns on each try while ib_umad is not loaded. */
	int probe = open(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, O_RDONLY | O_CLOEXEC);

	if (probe < 0)
		return -ENOPKG;
	close(probe);

	errno = 0;
	handle->fd = umad_open_port(device, port);
	if (handle->fd < 0)
		return handle->fd == -EIO && errno ? -errno : -ENODEV;
	fcntl(handle->fd, F_SETFD, FD_CLOEXEC);
	for (unsigned i = 0; i < CLASSES; i++)
		handle->agent[i] = register_class(handle->fd, i);
	if (umad_handle_has_smi(handle) || umad_handle_has_gsi(handle))
		return 0;
	umad_handle_close(handle);
	return umad_handle_is_denied(handle) ? -EACCES : -EOPNOTSUPP;
}

void umad_handle_close(const struct umad_handle *handle)
{
	umad_close_port(handle->fd);
}
