// SPDX-License-Identifier: GPL-2.0-or-later
// The ticket of a port, a switch or a host: what is wrong, what to do, and what to find in the rack.
import { badge, html, opener, percent, remark, table } from "./dom.js";
import { findingItem } from "./findings.js";
import { cableWords, linkWords, modelWords } from "./model.js";
import { firstOf } from "./place.js";
import { speakingPorts } from "./results.js";
import { scopeOf } from "./search.js";
import { eventList } from "./timeline.js";

const facts = pairs => html("dl", "", pairs.filter(([, value]) => value).map(([name, value]) => [html("dt", "", name), html("dd", "", value)]));

const nodeFacts = node => [
	["Description", node.description !== node.shown && node.description],
	["Host", node.host && opener(node.host)],
	["GUID", node.guid], ["LID", node.lid > 0 && `${node.lid}`], ["Hardware", modelWords(node.model)],
];

const endFacts = port => html("div", "", html("h3", "", port.shown), facts([
	[port.node.kind === "switch" ? "Switch" : "Node", opener(port.node.label, port.node.shown)],
	["Port", `${port.number}${port.panel && `, labelled ${port.panel}`}`], ["Link", port.rate],
	["Plug", cableWords(port.cable)], ["Serial", port.serial],
	["Use", port.use !== null && percent(port.use)], ["Wait", port.wait !== null && percent(port.wait)],
	...nodeFacts(port.node),
]));

function portTable(ports) {
	const hasSerials = ports.some(port => port.serial);
	const columns = [["Port", "whole"], ["Standing", "tight"], ["Use", "number"], ["Wait", "number"], ...hasSerials ? [["Serial", "tight"]] : []];

	return table(columns, ports.map(port => [opener(port.name, linkWords(port)), badge(port.state), percent(port.use), percent(port.wait),
		port.serial || "-"].slice(0, columns.length)));
}

function drawParts(model, thing, ports) {
	if (thing.kind === "port") {
		const ends = [ports[0], ports[0].peer].filter(Boolean);

		return [html("div", "ends", ends.map(endFacts)),
			!model.cables.length && remark("Plugs and serial numbers show here once the agent's config has “collect cable”.")];
	}
	return [
		ports.length > 0 && [html("h3", "", "Ports"), portTable([...ports].sort((a, b) => a.rank - b.rank))],
		html("div", "ends", thing.nodes.map(node => html("div", "", html("h3", "", node.shown), facts(nodeFacts(node))))),
	];
}

// The worst of its links' standings, and of the findings about the thing itself.
function stateOf(model, thing, ports, findings) {
	const own = findings.filter(finding => finding.subject === thing.name).map(finding => model.states.indexOf(finding.state));

	return model.states[Math.min(...ports.map(port => port.rank), ...own.filter(rank => rank >= 0))];
}

export function drawTicket(model, thing) {
	const scope = scopeOf(model, [thing]), ports = speakingPorts(thing);
	const state = stateOf(model, thing, ports, scope.findings);
	const [findings, moreFindings] = firstOf("ticket findings", [...scope.findings].sort((a, b) => b.open - a.open), 10, "finding");
	const [events, moreEvents] = firstOf("ticket events", model.events.filter(scope.has), 10, "event");

	return html("div", "sheet",
		html("div", "heading", html("h2", { id: "ticket-name" }, thing.kind === "port" ? linkWords(ports[0]) : thing.shown),
			html("button", { type: "button", "data-clear": "ticket" }, "Close")),
		html("p", "stale-only", html("b", "", "Stale."), " This may no longer be so."),
		remark(state && [badge(state), " "], `${thing.kind === "port" ? "link" : thing.kind || "not among the nodes and ports"}, as ${model.source} had it at ${model.at}`),
		[...new Set(ports.map(port => port.why))].filter(Boolean).map(why => html("p", "doubt", html("b", "", "Not judged:"), ` ${why}.`)),
		html("ul", "findings", findings.map(findingItem)), moreFindings,
		drawParts(model, thing, ports),
		html("h3", "", "History"), events.length ? eventList(events) : remark("No event was recorded."), moreEvents);
}
