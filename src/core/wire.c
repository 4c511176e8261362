/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/wire.h"

#include <assert.h>
#include <errno.h>
#include <infiniband/mad.h>
#include <string.h>

#define HEADER_BYTES 24
#define METHOD_AT 3
#define METHOD_REPLY 0x81
#define PERMISSIVE_LID 0xffff

uint32_t wire_field(const uint8_t *data, int field)
{
	return mad_get_field((void *)data, 0, (enum MAD_FIELDS)field);
}

static uint64_t field64(const uint8_t *data, int field)
{
	return mad_get_field64((void *)data, 0, (enum MAD_FIELDS)field);
}

/* For the fields that libibmad lacks or has wrong. */
static uint16_t get16(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

static void put(uint8_t *at, size_t bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		at[bytes] = (uint8_t)value;
}

static void begin(struct query *query, enum mad_kind kind, unsigned class, unsigned attribute,
		  struct address to)
{
	*query = (struct query){ .kind = kind, .to = to };
	mad_set_field(query->mad, 0, IB_MAD_BASEVER_F, 1);
	mad_set_field(query->mad, 0, IB_MAD_MGMTCLASS_F, class);
	mad_set_field(query->mad, 0, IB_MAD_CLASSVER_F, kind == MAD_SA ? 2 : 1);
	mad_set_field(query->mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
	mad_set_field(query->mad, 0, IB_MAD_ATTRID_F, attribute);
}

static void expect(struct query *query, unsigned data_at, unsigned data_size, unsigned echo_at,
		   unsigned echo_size)
{
	query->data_at = (uint8_t)data_at;
	query->data_size = (uint8_t)data_size;
	query->echo_at = (uint8_t)echo_at;
	query->echo_size = (uint8_t)echo_size;
}

static uint8_t *begin_sa(struct query *query, struct address sa, unsigned attribute, uint64_t mask)
{
	begin(query, MAD_SA, IB_SA_CLASS, attribute, sa);
	mad_set_field64(query->mad, 0, IB_SA_COMPMASK_F, mask);
	return query->mad + IB_SA_DATA_OFFS;
}

/* The records wrap the attributes, so the caller finds the same bytes as in an SMP. */
static void ask_sa_for_node(struct query *query, const struct route *route,
			    enum smp_attribute attribute, uint8_t port)
{
	uint8_t *record;

	if (attribute == SMP_PORT_INFO) {
		record = begin_sa(query, route->sa, IB_SA_ATTR_PORTINFORECORD, 0x7);
		record[2] = port;
		record[3] = 0x80; /* we know extended speeds */
		expect(query, IB_SA_DATA_OFFS + 4, 64, IB_SA_DATA_OFFS, 3);
	} else {
		record = begin_sa(query, route->sa, IB_SA_ATTR_NODERECORD, 0x1);
		if (attribute == SMP_NODE_DESC)
			expect(query, IB_SA_DATA_OFFS + 44, 64, IB_SA_DATA_OFFS, 2);
		else
			expect(query, IB_SA_DATA_OFFS + 4, 40, IB_SA_DATA_OFFS, 2);
	}
	put(record, 2, route->lid);
}

void wire_ask_node(struct query *query, const struct route *route, enum smp_attribute attribute,
		   uint8_t port)
{
	if (route->kind == ROUTE_SA) {
		assert(attribute <= SMP_PORT_INFO);
		ask_sa_for_node(query, route, attribute, port);
		return;
	}
	if (route->kind == ROUTE_LID) {
		begin(query, MAD_SMP, IB_SMI_CLASS, attribute,
		      (struct address){ .lid = route->lid });
	} else {
		begin(query, MAD_SMP, IB_SMI_DIRECT_CLASS, attribute,
		      (struct address){ .lid = PERMISSIVE_LID });
		mad_set_field(query->mad, 0, IB_DRSMP_HOPCNT_F, route->path.hops);
		mad_set_field(query->mad, 0, IB_DRSMP_DRSLID_F, PERMISSIVE_LID);
		mad_set_field(query->mad, 0, IB_DRSMP_DRDLID_F, PERMISSIVE_LID);
		/* Entry 0 of the initial path is reserved. */
		memcpy(query->mad + 129, route->path.port, route->path.hops);
	}
	mad_set_field(query->mad, 0, IB_MAD_ATTRMOD_F, port);
	put(query->mad + HEADER_BYTES, 8, route->mkey);
	/* The modifier comes back unchanged. */
	expect(query, IB_SMP_DATA_OFFS, IB_SMP_DATA_SIZE, HEADER_BYTES - 1, 1);
}

void wire_ask_path(struct query *query, struct address sa, uint64_t prefix, uint64_t from,
		   uint64_t to)
{
	/* DGID, SGID, reversible, number of paths. */
	uint8_t *record = begin_sa(query, sa, IB_SA_ATTR_PATHRECORD, 0x180c);

	put(record + 8, 8, prefix);
	put(record + 16, 8, to);
	put(record + 24, 8, prefix);
	put(record + 32, 8, from);
	record[49] = 0x81;
	expect(query, IB_SA_DATA_OFFS, 64, IB_SA_DATA_OFFS + 16, 8);
}

void wire_ask_cable(struct query *query, struct address sa, uint16_t lid, uint8_t port)
{
	uint8_t *record = begin_sa(query, sa, IB_SA_ATTR_LINKRECORD, 0x3);

	put(record, 2, lid);
	record[2] = port;
	expect(query, IB_SA_DATA_OFFS, 6, IB_SA_DATA_OFFS, 3);
}

void wire_ask_caps(struct query *query, struct address to)
{
	begin(query, MAD_PMA, IB_PERFORMANCE_CLASS, CLASS_PORT_INFO, to);
	expect(query, IB_PC_DATA_OFFS, IB_PC_DATA_SZ, 0, 0);
}

void wire_ask_page(struct query *query, struct address to, enum page page, uint8_t port, bool sole)
{
	static const unsigned attributes[PAGES] = {
		[PAGE_EXTENDED] = IB_GSI_PORT_COUNTERS_EXT,
		[PAGE_BASIC] = IB_GSI_PORT_COUNTERS,
		[PAGE_RCV_DETAIL] = IB_GSI_PORT_RCV_ERROR_DETAILS,
		[PAGE_XMT_DETAIL] = IB_GSI_PORT_XMIT_DISCARD_DETAILS,
		[PAGE_VL] = IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS,
		[PAGE_FEC] = IB_GSI_PORT_EXT_SPEEDS_COUNTERS,
	};

	begin(query, MAD_PMA, IB_PERFORMANCE_CLASS, attributes[page], to);
	mad_set_field(query->mad, IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, port);
	expect(query, IB_PC_DATA_OFFS, IB_PC_DATA_SZ, IB_PC_DATA_OFFS + 1, 1);
	query->echo_may_be_zero = sole;
}

void wire_clear_page(struct query *query, struct address to, enum page page, uint8_t port,
		     uint32_t select)
{
	assert(select && port != ALL_PORTS && page != PAGE_EXTENDED && page != PAGE_FEC);
	wire_ask_page(query, to, page, port, true);
	mad_set_field(query->mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_SET);
	mad_set_field(query->mad, IB_PC_DATA_OFFS, IB_PC_COUNTER_SELECT_F, select & 0xffff);
	if (page == PAGE_BASIC)
		mad_set_field(query->mad, IB_PC_DATA_OFFS, IB_PC_COUNTER_SELECT2_F, select >> 16);
}

void wire_set_tid(struct query *query, uint32_t tid)
{
	put(query->mad + 12, 4, tid);
}

bool wire_get_tid(const uint8_t *mad, size_t length, uint32_t *tid)
{
	if (length < HEADER_BYTES)
		return false;
	*tid = (uint32_t)get16(mad + 12) << 16 | get16(mad + 14);
	return true;
}

static int status_error(const struct query *query, const uint8_t *mad)
{
	unsigned status = wire_field(mad, IB_MAD_STATUS_F);

	if (query->kind == MAD_SMP)
		status &= 0x7fff; /* the direction bit */
	if (!status)
		return 0;
	if (status & IB_MAD_STS_BUSY || (query->kind == MAD_SA && status == 0x0100))
		return -EBUSY;
	if (status & IB_MAD_STS_REDIRECT)
		return -EXDEV;
	if (query->kind == MAD_SA && (status == 0x0300 || status == 0x0500))
		return -ENOENT;
	return status == 0x04 || status == 0x08 || status == 0x0c ? -EOPNOTSUPP : -EINVAL;
}

int wire_check(const struct query *query, const uint8_t *mad, size_t length)
{
	/* Base version and class come first; the attribute is at byte 16. */
	if (length < HEADER_BYTES || memcmp(mad, query->mad, 2) != 0 ||
	    mad[METHOD_AT] != METHOD_REPLY)
		return -EBADMSG;

	int error = status_error(query, mad);
	bool whole = length >= (size_t)query->data_at + query->data_size;

	if (error == -EXDEV)
		return query->kind != MAD_PMA ? -EINVAL : whole ? error : -EBADMSG;
	if (get16(mad + 16) != get16(query->mad + 16))
		return -EBADMSG;
	if (error)
		return error;
	if (!whole)
		return -EBADMSG;
	if (query->echo_may_be_zero && !mad[query->echo_at])
		return 0;
	return memcmp(mad + query->echo_at, query->mad + query->echo_at, query->echo_size)
		       ? -EBADMSG
		       : 0;
}

bool wire_redirect(struct query *query, const uint8_t *mad)
{
	const uint8_t *data = mad + IB_PC_DATA_OFFS;
	uint32_t qp = wire_field(data, IB_CPI_REDIRECT_QP_F);

	if (query->mad[METHOD_AT] != IB_MAD_METHOD_GET || !qp ||
	    wire_field(data, IB_CPI_REDIRECT_LID_F) != query->to.lid ||
	    wire_field(data, IB_CPI_REDIRECT_QKEY_F) != IB_DEFAULT_QP1_QKEY)
		return false;
	query->to.qp = qp;
	query->to.sl = (uint8_t)wire_field(data, IB_CPI_REDIRECT_SL_F);
	return true;
}

bool wire_node_info(const uint8_t *data, struct node_info *info)
{
	*info = (struct node_info){
		.node_guid = field64(data, IB_NODE_GUID_F),
		.port_guid = field64(data, IB_NODE_PORT_GUID_F),
		.vendor = wire_field(data, IB_NODE_VENDORID_F),
		.device = (uint16_t)wire_field(data, IB_NODE_DEVID_F),
		.type = (uint8_t)wire_field(data, IB_NODE_TYPE_F),
		.ports = (uint8_t)wire_field(data, IB_NODE_NPORTS_F),
		.entry = (uint8_t)wire_field(data, IB_NODE_LOCAL_PORT_F),
	};
	return info->node_guid && info->port_guid && info->type >= NODE_CA &&
	       info->type <= NODE_ROUTER && info->ports < ALL_PORTS && info->entry <= info->ports;
}

void wire_description(const uint8_t *data, char text[DESCRIPTION_MAX + 1])
{
	memcpy(text, data, DESCRIPTION_MAX);
	text[DESCRIPTION_MAX] = '\0';
}

void wire_end_port(const uint8_t *data, struct end_port *end)
{
	*end = (struct end_port){
		.prefix = field64(data, IB_PORT_GID_PREFIX_F),
		.capmask = wire_field(data, IB_PORT_CAPMASK_F),
		.lid = (uint16_t)wire_field(data, IB_PORT_LID_F),
		.sm_lid = (uint16_t)wire_field(data, IB_PORT_SMLID_F),
		.lmc = (uint8_t)wire_field(data, IB_PORT_LMC_F),
		.sm_sl = (uint8_t)wire_field(data, IB_PORT_SMSL_F),
	};
	if (end->capmask & BIT(15))
		end->capmask2 = (uint16_t)wire_field(data, IB_PORT_CAPMASK2_F);
}

bool wire_path(const uint8_t *data, struct address *address)
{
	*address = (struct address){ .lid = get16(data + 40), .sl = data[53] & 0xf, .qp = 1 };
	return lid_is_valid(address->lid);
}

bool wire_cable(const uint8_t *data, uint16_t *lid, uint8_t *port)
{
	*lid = get16(data + 4);
	*port = data[3];
	return lid_is_valid(*lid) && *port && *port != ALL_PORTS;
}

unsigned wire_caps(const uint8_t *data)
{
	static const unsigned meaning[16] = {
		[8] = CAP_ALL_PORTS,	 [9] = CAP_WIDE_TRAFFIC | CAP_WIDE_CASTS,
		[10] = CAP_WIDE_TRAFFIC, [12] = CAP_WAIT,
		[14] = CAP_RS_COUNTERS,	 [15] = CAP_QP1,
	};
	unsigned caps = wire_field(data, IB_CPI_CAPMASK2_F) & BIT(1) ? CAP_WIDE_ERRORS : 0;

	BITS_FOREACH(bit, wire_field(data, IB_CPI_CAPMASK_F))
		caps |= meaning[bit];
	return caps;
}

uint64_t wire_counter(const uint8_t *data, enum counter counter, enum source source)
{
	if (source == SOURCE_WIDE)
		return field64(data, counter_table[counter].wide_field);
	/* libibmad's IB_PC_QP1_DROP_F reads VL15Dropped. */
	if (counter == C_QP1_DROP)
		return get16(data + 20);
	return wire_field(data, counter_table[counter].field);
}

void wire_selects(const uint8_t *data, uint8_t *port_select, uint16_t *counter_select)
{
	*port_select = data[1];
	*counter_select = get16(data + 2);
}
