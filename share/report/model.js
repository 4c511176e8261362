// SPDX-License-Identifier: GPL-2.0-or-later
// Turns the rows of report_graph.c and report_log.c into objects. Every standing is the command's.

function readPort(data, node, row) {
	const [number, state, role, peerNode, peerNumber, use, wait, rate, name, panel, why, cable, serial] = row;
	const { texts } = data;

	return {
		node, number, peerNode, peerNumber, use, wait, peer: null,
		state: data.states[state], rank: state, drawn: role === 2, speaks: role > 0,
		name: texts[name] || `${node.label}:${number}`, shown: texts[name] || `${node.shown}:${number}`,
		rate: texts[rate], panel: texts[panel], why: texts[why], serial: texts[serial],
		cable: data.cables[cable - 1], findings: row.slice(13),
	};
}

function readNode(data, row) {
	const [kind, label, shown, description, host, device, guid] = row.slice(0, 7).map(place => data.texts[place]);
	const node = { kind, label, shown, description, host, device, guid, lid: row[7], model: data.models[row[8] - 1] };

	node.ports = row.slice(9).map(port => readPort(data, node, port));
	node.byNumber = [];
	for (const port of node.ports)
		node.byNumber[port.number] = port;
	return node;
}

function readFinding(data, row, id) {
	const [state, cause, subject, peer, where, when, what, advice, ...acks] = row.map(place => data.texts[place]);

	return { id, state, cause, subject, peer, where, when, what, advice, acks, open: state !== "healed" };
}

function readEvent(data, [period, ...places]) {
	const [when, kind, severity, cause, subject, peer, where, what] = places.map(place => data.texts[place]);

	return { period, when, kind, severity, cause, subject, peer, where, what };
}

function readRanked(data, findings, row) {
	const [subject, peer, where, last] = row.slice(0, 4).map(place => data.texts[place]);

	return { subject, peer, where, last, finding: findings[row[4] - 1], counts: row.slice(5) };
}

export function readModel(data) {
	const nodes = data.nodes.map(row => readNode(data, row));
	const findings = data.findings.map((row, id) => readFinding(data, row, id));
	const ports = [], hosts = new Map();

	for (const node of nodes) {
		for (const port of node.ports) {
			port.peer = port.peerNode ? nodes[port.peerNode - 1].byNumber[port.peerNumber] : null;
			ports.push(port);
		}
		if (node.host)
			hosts.set(node.host, [...hosts.get(node.host) || [], node]);
	}
	return {
		...data, nodes, ports, hosts, findings,
		events: data.events.map(row => readEvent(data, row)),
		ranked: data.ranked.map(row => readRanked(data, findings, row)),
	};
}

// A thing is whatever has a ticket: a port, a node or a host.
export const portThing = port => ({ kind: "port", name: port.name, shown: port.shown, nodes: [port.node], ports: [port] });
export const nodeThing = node => ({ kind: node.kind, name: node.label, shown: node.shown, nodes: [node], ports: node.ports });
export const hostThing = (name, nodes) => ({ kind: "host", name, shown: name, nodes, ports: nodes.flatMap(node => node.ports) });

// By its name exactly. What is not in the graph, such as a subnet, still has its findings and events.
export function thingNamed(model, name) {
	if (model.hosts.has(name))
		return hostThing(name, model.hosts.get(name));

	const node = model.nodes.find(each => each.label === name || each.device === name);
	const port = node ? null : model.ports.find(each => each.name === name);

	return node ? nodeThing(node) : port ? portThing(port) : { kind: "", name, shown: name, nodes: [], ports: [] };
}

export const linkWords = port => port.peer ? `${port.shown} <-> ${port.peer.shown}` : port.shown;
export const cableWords = cable => !cable ? ""
	: [cable.kind, cable.vendor, cable.part, cable.length && `${cable.length} m`].filter(Boolean).join(", ");
export const modelWords = model => !model ? ""
	: [`firmware ${model.firmware}`, model.psid && `PSID ${model.psid}`, model.device && `device ${model.device}`].filter(Boolean).join(", ");
