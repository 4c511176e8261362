/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in front of ibsim's shim, this kills the agent at an exact point of a reset: the file
 * $TRIPWIRE holds how many MADs may go out first, counted from the Set. It works once.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER_BYTES 64
#define MAD_BYTES 256

static int arm(void)
{
	const char *path = getenv("TRIPWIRE");
	FILE *file = path ? fopen(path, "r") : NULL;

	if (!file)
		return -1;

	int digit = fgetc(file);

	fclose(file);
	unlink(path);
	return digit - '0';
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int fd, const void *bytes, size_t size)
{
	static int left = -1;
	ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
	const uint8_t *mad = (const uint8_t *)bytes + HEADER_BYTES;

	if (size != HEADER_BYTES + MAD_BYTES || mad[0] != 1)
		return next(fd, bytes, size);
	if (left < 0 && mad[1] == 0x04 && mad[3] == 0x02)
		left = arm();

	ssize_t written = left ? next(fd, bytes, size) : 0;

	if (left >= 0 && --left <= 0)
		raise(SIGKILL);
	return written;
}
