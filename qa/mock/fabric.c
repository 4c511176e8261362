/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * mock-fabric SOCKET... [-- HOST0 HOST1 SPINE]: serves the modelled fabric to umad.c, for what
 * ibsim lacks. Only its owner may connect to a socket. Each is host0's port, but for one whose name
 * starts with "second", which is host1's. host2 has XDR,
 * Reed-Solomon FEC and 64-bit error counters; host3 has EDR, and FEC by lane; the rest is NDR.
 * Counter number N of those two hosts and host0 holds N + 1. The last three arguments are
 * descriptions. With $MOCK_SLOW there are 256 hosts, and while that file exists it is slow.
 * One whose name starts with "nvidia" is for NVIDIA's tools: see nvidia.c.
 * With $MOCK_TWIN, the leaf's ports 3 and 4 share one module.
 * With $MOCK_WORN it has the faults of wear_out().
 * Files in the working directory stand for faults of host0, while they exist: see obey_files().
 */
#include <endian.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "../sim/sim.h"
#include "nvidia.h"

#define SOCKETS_MAX 64

/* No two values are alike, so that a field read from the wrong place shows. */
static void inject_vendor_data(struct sim_node *leaf)
{
	struct sim_vendor_port *port = &leaf->port[2].vendor;

	leaf->vendor.booted_at = leaf->sim->now - 54321 * SEC;
	leaf->vendor.temperature = 61 * 8 + 4;
	leaf->vendor.fans |= BIT(12);
	leaf->vendor.rpm[12] = 7200;
	port->module.length = 15;
	port->module.temperature = 47 * 256;
	port->module.voltage = 32750;
	memcpy(port->module.rx_power, (int[]){ 1000, 794, 631, 501 }, sizeof(int[4]));
	memcpy(port->module.tx_power, (int[]){ 1259, 1585, 1995, 2512 }, sizeof(int[4]));
	memcpy(port->module.bias, (int[]){ 3000, 3250, 3500, 3750 }, sizeof(int[4]));
	port->phy = (struct sim_phy){ .bits = 8000000000000000,
				      .symbol_errors = 7,
				      .effective_errors = 19,
				      .raw_errors = { 1000, 200, 30, 4 },
				      .cleared_at = leaf->sim->now - 40000 * SEC };
	port->down_reason = 23;
	port->down_side = 2;
}

/* Each lane receives 1 dB less than the one before, and has 0.5 mA more bias. */
static void plug_twin(struct sim_node *leaf)
{
	static const int light[SIM_LANES] = { 1000, 794, 631, 501, 398, 316, 251, 200 };
	struct sim_module *module = &leaf->port[3].vendor.module;

	sim_share_module(&leaf->port[3], &leaf->port[4]);
	for (int lane = 0; lane < SIM_LANES; lane++) {
		module->rx_power[lane] = light[lane];
		module->bias[lane] = 2000 + 250 * lane;
	}
}

/* For the demo: a lane that has faded, a fan that has slowed, and an adapter left on old firmware.
 */
static void wear_out(struct sim_node **host)
{
	struct sim_port *port = sim_far_end(&host[1]->port[1]);

	/* What the tests have made odd would only distract. */
	sim_train(&host[3]->port[1], 4, SPEED_NDR, false);
	host[1]->port[1].vendor.module.length = port->vendor.module.length;

	port->vendor.module.rx_power[2] = 40;
	port->node->vendor.rpm[3] = 900;
	port->node->vendor.slow_fans = BIT(3);
	host[3]->vendor.firmware[1] = 31;
}

static struct sim *build(void)
{
	struct sim *sim = sim_create(1);

	if (getenv("MOCK_SLOW"))
		sim_add_tree(sim, 8, 1, 32);
	else
		sim_add_tree(sim, 1, 1, 4);

	struct sim_node **host = sim->nodes.at;

	sim_attach(&host[1]->port[1]);
	host[2]->pm_caps |= PM_RS_FEC | PM_WIDE_ERRORS | PM_QP1;
	ARRAY_FOREACH(node, sim->nodes)
		SIM_FOREACH_PORT(port, *node)
			sim_train(port, 4, SPEED_NDR, false);
	sim_train(&host[2]->port[1], 4, SPEED_XDR, true);
	sim_train(&host[3]->port[1], 4, SPEED_EDR, false);
	BITS_FOREACH(n, BIT(0) | BIT(2) | BIT(3))
		for (enum counter c = 0; c < COUNTERS; c++)
			sim_count(&host[n]->port[1], c, c + 1);
	if (getenv("MOCK_ODD_FIRMWARE"))
		host[3]->vendor.firmware[1] = 31;
	inject_vendor_data(sim_far_end(&host[1]->port[1])->node);
	if (getenv("MOCK_TWIN"))
		plug_twin(sim_far_end(&host[1]->port[1])->node);
	if (getenv("MOCK_WORN"))
		wear_out(host);
	return sim;
}

static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	unlink(path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 8)) {
		perror(path);
		_exit(1);
	}
	return fd;
}

/* One MAD in 2.5 ms. It makes up for a short delay, so a busy host does not slow it further. */
static void keep_pace(void)
{
	static usec_t due;
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);

	usec_t now = time.tv_sec * SEC + time.tv_nsec / 1000;

	due = usec_max(due, now - 100 * MSEC) + 2500;
	if (due > now)
		usleep((useconds_t)(due - now));
}

static bool is_named(int fd, const char *start)
{
	struct sockaddr_un address = { 0 };

	getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	return !strncmp(address.sun_path, start, strlen(start));
}

static uint64_t number_in(const char *path)
{
	FILE *file = fopen(path, "r");
	char text[32];
	bool read = file && fgets(text, sizeof(text), file);

	if (file)
		fclose(file);
	return read ? strtoull(text, NULL, 0) : 0;
}

/*
 * "mkey" holds its M_Key, "sent" the PortXmitData that it has counted since the start, and
 * "slow-fans" a bit for each slow fan of its switch.
 */
static void obey_files(struct sim *sim)
{
	struct sim_port *port = sim->locals.at[0]->port;
	uint64_t now_sent = number_in("sent");
	static uint64_t sent;
	static bool out;

	port->node->mkey = number_in("mkey");
	if (!access("slow-fans", F_OK))
		sim_far_end(port)->node->vendor.slow_fans = (uint16_t)number_in("slow-fans");
	if (now_sent > sent) {
		sim_count(port, C_XMT_BYTES, now_sent - sent);
		sent = now_sent;
	}
	if (out == !access("cable-out", F_OK))
		return;
	out = !out;
	(out ? sim_hold : sim_release)(port);
}

static bool is_dropped(const struct sim_packet *packet)
{
	return packet->mad[1] == 0x04 &&
	       (!access("no-perfmgt", F_OK) || !access("cable-out", F_OK));
}

static bool serve(struct sim *sim, int fd)
{
	struct ib_user_mad header;
	struct sim_packet packet = { .local = sim->locals.at[is_named(fd, "second")] };
	struct iovec parts[] = { { &header, sizeof(header) }, { packet.mad, MAD_BYTES } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	const char *slow = getenv("MOCK_SLOW");

	if (recvmsg(fd, &message, 0) <= 0)
		return false;
	if (slow && !access(slow, F_OK))
		keep_pace();
	packet.to = (struct address){ be16toh(header.addr.lid), 0, be32toh(header.addr.qpn) };
	obey_files(sim);
	if (!is_dropped(&packet) && sim_answer(sim, &packet)) {
		if (is_named(fd, "nvidia"))
			satisfy_nvidia_tools(packet.mad);
		packet.mad[3] = 0x81;
		sendmsg(fd, &message, MSG_NOSIGNAL);
	}
	return true;
}

int main(int argc, char **argv)
{
	struct sim *sim = build();
	struct pollfd fds[SOCKETS_MAX];
	nfds_t count = 0;

	umask(077);
	while (++argv, --argc && strcmp(*argv, "--") != 0 && count < SOCKETS_MAX)
		fds[count++] = (struct pollfd){ listen_at(*argv), POLLIN, 0 };
	for (int i = 1; argc == 4 && i < argc; i++)
		snprintf(sim->nodes.at[i < 3 ? i - 1 : 5]->description, DESCRIPTION_MAX + 1, "%s",
			 argv[i]);

	for (nfds_t listening = count; poll(fds, count, -1) > 0;) {
		for (nfds_t i = count; i--;) {
			if (fds[i].revents && i >= listening && !serve(sim, fds[i].fd)) {
				close(fds[i].fd);
				fds[i] = fds[--count];
			} else if (fds[i].revents && i < listening && count < SOCKETS_MAX) {
				fds[count++] =
					(struct pollfd){ accept(fds[i].fd, NULL, NULL), POLLIN, 0 };
			}
		}
	}
	return 1;
}
