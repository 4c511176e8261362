/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded, this moves the time of day by as many seconds as the symbolic link $JUMP says. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	const char *path = getenv("JUMP");
	char seconds[32] = "";
	int status = (int)syscall(SYS_clock_gettime, clock, now);

	if (path && clock == CLOCK_REALTIME && readlink(path, seconds, sizeof(seconds) - 1) > 0)
		now->tv_sec += strtol(seconds, NULL, 10);
	return status;
}
