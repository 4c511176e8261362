/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds MADs, validates replies and decodes their attributes. No state. */
#pragma once

#include "core/counter.h"

#define MAD_BYTES 256
#define HOPS_MAX 63
#define DESCRIPTION_MAX 64
#define ALL_PORTS 0xff

enum mad_kind { MAD_SMP, MAD_SA, MAD_PMA, MAD_KINDS };

enum smp_attribute {
	SMP_NODE_DESC = 0x10,
	SMP_NODE_INFO = 0x11,
	SMP_PORT_INFO = 0x15,
	SMP_PORT_INFO_EXT = 0x33,
	SMP_MLNX_PORT_INFO = 0xff90,
};

struct address {
	uint16_t lid;
	uint8_t sl;
	uint32_t qp;
};

struct path {
	uint8_t hops;
	uint8_t port[HOPS_MAX];
};

/* How to reach a node's management data. The SA has only the first three attributes. */
struct route {
	enum { ROUTE_DIRECT, ROUTE_LID, ROUTE_SA } kind;
	struct path path;
	uint16_t lid;
	struct address sa;
	uint64_t mkey;
};

struct query {
	enum mad_kind kind;
	struct address to;
	uint8_t data_at, data_size; /* where the answer is in the reply */
	uint8_t echo_at, echo_size; /* bytes that the reply must repeat */
	bool echo_may_be_zero;
	uint8_t mad[MAD_BYTES];
};

static inline bool lid_is_valid(uint16_t lid)
{
	return lid > 0 && lid < 0xc000;
}

void wire_ask_node(struct query *query, const struct route *route, enum smp_attribute attribute,
		   uint8_t port);
void wire_ask_path(struct query *query, struct address sa, uint64_t prefix, uint64_t from,
		   uint64_t to);
void wire_ask_cable(struct query *query, struct address sa, uint16_t lid, uint8_t port);
void wire_ask_caps(struct query *query, struct address to);
/* sole: the LID has no other port, so a driver that leaves PortSelect 0 is still believed. */
void wire_ask_page(struct query *query, struct address to, enum page page, uint8_t port, bool sole);
/* The only Set there is. select is not 0. */
void wire_clear_page(struct query *query, struct address to, enum page page, uint8_t port,
		     uint32_t select);

/* The half of the TID that the kernel leaves alone. */
void wire_set_tid(struct query *query, uint32_t tid);
bool wire_get_tid(const uint8_t *mad, size_t length, uint32_t *tid);

/*
 * 0 if mad answers the query. Else -EBADMSG (malformed, or about something else), -EBUSY,
 * -EXDEV (redirected), -EOPNOTSUPP (no such attribute), -EINVAL (no such port, or refused)
 * or -ENOENT (the SA has no record).
 */
int wire_check(const struct query *query, const uint8_t *mad, size_t length);
/* Redirects a Get, unless it leaves the LID, where no identity check would cover it. */
bool wire_redirect(struct query *query, const uint8_t *mad);

enum node_type { NODE_UNKNOWN, NODE_CA, NODE_SWITCH, NODE_ROUTER };

struct node_info {
	uint64_t node_guid, port_guid;
	uint32_t vendor;
	uint16_t device;
	uint8_t type, ports;
	uint8_t entry; /* the port at which the query arrived */
};

/* The part of PortInfo that a switch keeps on port 0 alone. */
struct end_port {
	uint64_t prefix;
	uint32_t capmask;
	uint16_t capmask2, lid, sm_lid;
	uint8_t lmc, sm_sl;
};

/* These take the answer in a checked reply. False: the values make no sense. */
bool wire_node_info(const uint8_t *data, struct node_info *info);
void wire_description(const uint8_t *data, char text[DESCRIPTION_MAX + 1]);
void wire_end_port(const uint8_t *data, struct end_port *end);
bool wire_path(const uint8_t *data, struct address *address);
bool wire_cable(const uint8_t *data, uint16_t *lid, uint8_t *port);
unsigned wire_caps(const uint8_t *data);
uint64_t wire_counter(const uint8_t *data, enum counter counter, enum source source);
void wire_selects(const uint8_t *data, uint8_t *port_select, uint16_t *counter_select);
/* A libibmad field of at most 32 bits. */
uint32_t wire_field(const uint8_t *data, int field);
