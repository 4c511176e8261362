/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in place of libibumad's ports. A port is the socket $MOCK_PORTS/DEVICE:PORT, which
 * fabric.c serves; with ".smi" or ".gsi" after it, it takes only those MADs. Unlike ibsim's, these
 * descriptors are real: they have permissions, can be passed on, and can break.
 *
 * While the file $MOCK_PORTS/DEVICE:PORT.hang exists, the port's firmware is hung: opening the port
 * and writing a zero-hop SMP block. While .slow exists, such a write takes 400 ms. As in the
 * kernel, poll() and write() of that descriptor wait meanwhile.
 *
 * MOCK_DENY refuses, as SELinux would, each "open", each "register", or registering for "smi".
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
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

#define FDS_MAX 1024
#define TICK_USEC 10000

static atomic_bool in_firmware[FDS_MAX];

static bool has_fault(const char *port, const char *fault)
{
	char path[512];

	snprintf(path, sizeof(path), "%s/%s.%s", getenv("MOCK_PORTS"), port, fault);
	return !access(path, F_OK);
}

static void await_firmware(const char *port)
{
	while (has_fault(port, "hang"))
		usleep(TICK_USEC);
}

static void await_descriptor(int fd)
{
	while (fd >= 0 && fd < FDS_MAX && in_firmware[fd])
		usleep(TICK_USEC);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *data, size_t size)
{
	const struct umad_smp *smp =
		(const void *)((const char *)data + sizeof(struct ib_user_mad));
	struct sockaddr_un peer = { 0 };

	await_descriptor(fd);
	if (size == sizeof(struct ib_user_mad) + sizeof(*smp) && fd >= 0 && fd < FDS_MAX &&
	    smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE && !smp->hop_cnt &&
	    !getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof(peer) })) {
		in_firmware[fd] = true;
		await_firmware(peer.sun_path);
		if (has_fault(peer.sun_path, "slow"))
			usleep(400000);
		in_firmware[fd] = false;
	}
	return syscall(SYS_write, fd, data, size);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int poll(struct pollfd *fds, nfds_t count, int timeout)
{
	struct timespec time = { timeout / 1000, timeout % 1000 * 1000000L };
	int ready = ppoll(fds, count, timeout < 0 ? NULL : &time, NULL);

	for (nfds_t i = 0; i < count; i++)
		await_descriptor(fds[i].fd);
	return ready;
}

static bool denies(const char *what)
{
	const char *denied = getenv("MOCK_DENY");

	if (!denied || strcmp(denied, what) != 0)
		return false;
	errno = EACCES;
	return true;
}

int umad_open_port(const char *ca_name, int portnum)
{
	if (denies("open"))
		return -EIO;

	static const char *const kinds[] = { "", ".smi", ".gsi" };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0), error = ENOENT;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && error == ENOENT; i++) {
		snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s:%d%s",
			 getenv("MOCK_PORTS"), ca_name, portnum, kinds[i]);
		if (!connect(fd, (struct sockaddr *)&address, sizeof(address))) {
			await_firmware(strrchr(address.sun_path, '/') + 1);
			return fd;
		}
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

	if (denies("register") || (smi && denies("smi")))
		return -EPERM;
	getpeername(portid, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	return strstr(address.sun_path, smi ? ".gsi" : ".smi") ? -EPERM : mgmt_class;
}

int umad_close_port(int portid)
{
	return close(portid);
}
