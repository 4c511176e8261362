/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in front of umad.c or ibsim's shim, this watches the MADs that go out, and loses some.
 * Each is a line "CLASS METHOD ATTRIBUTE HOPS KEY", in hexadecimal, as in "81 01 0015 00 c0ffee".
 * The line is appended to $SIEVE_LOG. The MAD is lost if it matches the regular expression
 * $SIEVE_LOSE, and its write() never returns if it matches $SIEVE_HANG. The kernel's notice of a
 * lost MAD comes at once, so that no test waits for a timeout. It is for one query at a time.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <inttypes.h>
#include <poll.h>
#include <regex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER_BYTES 64
#define MAD_BYTES 256

static int notice_fd = -1;
static uint8_t notice[HEADER_BYTES + MAD_BYTES];

static bool matches(const char *variable, const char *line)
{
	const char *pattern = getenv(variable);
	regex_t regex;

	if (!pattern || regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB))
		return false;

	bool found = !regexec(&regex, line, 0, NULL, 0);

	regfree(&regex);
	return found;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
	ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
	const uint8_t *mad = (const uint8_t *)bytes + HEADER_BYTES;
	const char *path = getenv("SIEVE_LOG");
	char line[64];
	uint64_t key;

	if (size != HEADER_BYTES + MAD_BYTES || mad[0] != 1)
		return next(fd, bytes, size);
	memcpy(&key, mad + 24, sizeof(key));
	snprintf(line, sizeof(line), "%02x %02x %02x%02x %02x %" PRIx64, mad[1], mad[3], mad[16],
		 mad[17], mad[7], be64toh(key));

	FILE *log = path ? fopen(path, "a") : NULL;

	if (log) {
		fprintf(log, "%s\n", line);
		fclose(log);
	}
	while (matches("SIEVE_HANG", line))
		pause();
	if (!matches("SIEVE_LOSE", line))
		return next(fd, bytes, size);
	memcpy(notice, bytes, size);
	memcpy(notice + offsetof(struct ib_user_mad, status), &(uint32_t){ ETIMEDOUT }, 4);
	notice_fd = fd;
	return (ssize_t)size;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int poll(struct pollfd *fds, nfds_t count, int timeout)
{
	int (*next)(struct pollfd *, nfds_t, int) = dlsym(RTLD_NEXT, "poll");

	if (notice_fd < 0)
		return next(fds, count, timeout);
	fds->revents = POLLIN;
	return 1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int fd, void *bytes, size_t size)
{
	ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");

	if (fd != notice_fd)
		return next(fd, bytes, size);
	notice_fd = -1;
	memcpy(bytes, notice, sizeof(notice));
	return sizeof(notice);
}
