// SPDX-License-Identifier: GPL-2.0-or-later
// Finds things by any name that the page prints, and says which part of the page concerns them.
import { expand, isList } from "./hostlist.js";
import { cableWords, hostThing, modelWords, nodeThing, portThing } from "./model.js";

const EXACT = 2, PARTIAL = 1;
const withoutDomain = name => name.split(".")[0];

// What concerns these things. With `words`, also whatever has those in its text.
export function scopeOf(model, things, words = "") {
	const ports = new Set(), names = new Set(things.map(thing => thing.name)), ids = new Set();
	const says = item => words !== "" && [item.where, item.what, item.cause].some(text => text && text.toLowerCase().includes(words));

	for (const port of things.flatMap(thing => thing.ports)) {
		for (const end of port.peer ? [port, port.peer] : [port]) {
			ports.add(end);
			names.add(end.name).add(end.node.label).add(end.node.host).add(end.node.device);
		}
		port.findings.forEach(id => ids.add(id));
	}
	names.delete("");

	// The subject of an acknowledgement may be SUBJECT::CAUSE.
	const isNamed = item => names.has(item.subject.split("::")[0]) || names.has(item.peer) || says(item);
	const findings = model.findings.filter(finding => ids.has(finding.id) || isNamed(finding));
	const episodes = new Set(findings.map(finding => `${finding.subject}::${finding.cause}`));
	const said = new Set(findings.filter(says).map(finding => finding.id));

	if (said.size)
		model.ports.filter(port => port.findings.some(id => said.has(id))).forEach(port => ports.add(port));
	return { ports, findings, has: item => isNamed(item) || episodes.has(`${item.subject}::${item.cause}`) };
}

function matchThings(model, words) {
	const found = { [EXACT]: [], [PARTIAL]: [] };
	const grade = (names, exactNames = []) => {
		const lower = names.map(name => name.toLowerCase());

		return lower.includes(words) || exactNames.includes(words) ? EXACT : lower.some(name => name.includes(words)) ? PARTIAL : 0;
	};
	const hostGrades = new Map();

	for (const [name, nodes] of model.hosts) {
		const short = withoutDomain(name);
		const how = short === name && short.toLowerCase() === withoutDomain(words) ? EXACT : grade([name, short]);

		hostGrades.set(name, how);
		if (how)
			found[how].push(hostThing(name, nodes));
	}
	for (const node of model.nodes) {
		const how = grade([node.label, node.shown, node.description, node.device, modelWords(node.model)], [node.guid, `lid ${node.lid}`]);

		// A host stands for its adapters, and a node for its ports.
		if (how > (hostGrades.get(node.host) || 0))
			found[how].push(nodeThing(node));
		for (const port of node.ports) {
			const names = words.includes(":") ? [port.name, port.shown] : port.name.startsWith(node.label) ? [] : [port.name];
			const portHow = names.length || port.cable ? grade([...names, port.serial, cableWords(port.cable)]) : 0;

			if (portHow > how)
				found[portHow].push(portThing(port));
		}
	}
	return found;
}

// Each name of a list must match exactly. `unknown` has those that match nothing.
function matchList(model, names) {
	const exact = [], unknown = new Set(names), byHost = new Map([...names].map(name => [withoutDomain(name), name]));
	const isAsked = (...known) => known.filter(Boolean).map(name => name.toLowerCase()).filter(name => names.has(name))
		.map(name => unknown.delete(name)).length > 0;

	for (const [name, nodes] of model.hosts)
		if (isAsked(name, withoutDomain(name), byHost.get(name.toLowerCase())))
			exact.push(hostThing(name, nodes));
	for (const node of model.nodes) {
		if (isAsked(node.label, node.shown, node.device, node.guid))
			exact.push(nodeThing(node));
		exact.push(...node.ports.filter(port => isAsked(port.name, port.shown, port.serial)).map(portThing));
	}
	return { exact, unknown: [...unknown] };
}

// Null if nothing is asked. An exact match narrows the page to itself, since host1 is not host10.
export function search(model, query) {
	// A link may be pasted whole, and a finding with its cause.
	const words = query.split(/<->|::/)[0].trim().toLowerCase();

	if (!words)
		return null;

	const { [EXACT]: exact, [PARTIAL]: partial } = matchThings(model, words);

	if (isList(words) && !exact.length && !partial.length) {
		const names = expand(words), listed = names ? matchList(model, names) : { exact, isMalformed: true };
		// A name that is not in the graph may still have findings, as a planned host does.
		const nameOnly = (listed.unknown || []).map(name => ({ name, ports: [] }));

		return { ...listed, partial, ...scopeOf(model, [...listed.exact, ...nameOnly]) };
	}
	return { exact, partial, ...exact.length ? scopeOf(model, exact) : scopeOf(model, partial, words) };
}
