/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in place of libibumad's ports. A port is the socket $MOCK_PORTS/DEVICE:PORT, which
 * fabric.c serves; with ".smi" or ".gsi" after it, it takes only those MADs. Unlike ibsim's, these
 * descriptors are real: they have permissions, can be passed on, and can break.
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/mem.h"

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
	va_list args;

	va_start(args, flags);

	unsigned mode = flags & O_CREAT ? va_arg(args, unsigned) : 0;

	va_end(args);
	if (!strcmp(path, IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE))
		path = "/dev/null";
	return openat(AT_FDCWD, path, flags, mode);
}

int umad_open_port(const char *ca_name, int portnum)
{
	static const char *const kinds[] = { "", ".smi", ".gsi" };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0), error = ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && error == ENOENT; i++) {
		snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s:%d%s",
			 getenv("MOCK_PORTS"), ca_name, portnum, kinds[i]);
		if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
			return fd;
		error = errno;
	}
	close(fd);
	errno = error;
	return -EIO;
}

int umad_register(int portid, int mgmt_class, UNUSED int mgmt_version, UNUSED uint8_t rmpp_version,
		  UNUSED long method_mask[16 / sizeof(long)])
{
	struct sockaddr_un address = { 0 };
	bool smi = mgmt_class == 0x01 || mgmt_class == 0x81;

	getpeername(portid, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	return strstr(address.sun_path, smi ? ".gsi" : ".smi") ? -EPERM : mgmt_class;
}

int umad_close_port(int portid)
{
	return close(portid);
}
