// SPDX-License-Identifier: GPL-2.0-or-later
// What a search has found: a line for each port, with its switch, its standing and what to do.
import { badge, counted, html, opener, remark } from "./dom.js";
import { firstOf } from "./place.js";

// The port's own word on its link: that of its worst open finding, or why it is not judged.
export function standingWords(model, port) {
	const finding = port.findings.map(id => model.findings[id]).find(each => each.open);

	if (!finding)
		return port.why;

	const isOwn = [port, port.peer].some(end => end && end.name === finding.subject);

	return [`${finding.cause}${isOwn ? "" : ` at ${finding.where}`}: ${finding.what}`, finding.advice, ...finding.acks].filter(Boolean).join("; ");
}

export const speakingPorts = thing => thing.ports.filter(port => port.speaks || thing.ports.length === 1);

function portLine(model, port) {
	const { peer } = port;

	return html("li", "", badge(port.state), " ", opener(port.name, port.shown),
		peer && [" <-> ", opener(peer.name, peer.shown)], " ", html("span", "quiet", standingWords(model, port)));
}

// Of a switch, only the ports that are not sound get a line.
function thingLines(model, thing, most) {
	if (thing.kind === "port")
		return html("li", "", html("ul", "", portLine(model, thing.ports[0])));

	const ports = speakingPorts(thing);
	const told = thing.kind !== "switch" ? ports : ports.filter(port => port.state !== "sound" && port.state !== "unused");
	const [shown, rest] = firstOf(`ports of ${thing.name}`, [...told].sort((a, b) => a.rank - b.rank), most, "port");
	const sound = ports.filter(port => port.state === "sound").length;

	return html("li", "", html("b", "", opener(thing.name, thing.shown)),
		html("span", "quiet", ` ${thing.kind}, ${counted(ports.length, "port")}, ${sound} sound`),
		html("ul", "", shown.map(port => portLine(model, port))), rest);
}

export function drawResults(model, found, query) {
	if (!found)
		return [];

	const { exact, partial } = found;
	const [best, rest] = firstOf("results", exact.length ? exact : partial, 5, "match", "matches");
	const [others, moreOthers] = firstOf("others", exact.length ? partial : [], 8, "name");

	return [
		html("h2", "", `Narrowed to “${query.trim()}” `, html("button", { type: "button", "data-clear": "search" }, "Show all")),
		best.length ? html("ul", "matches", best.map(thing => thingLines(model, thing, best.length > 1 ? 1 : 8)))
			: remark("No host, switch or port has that name. Any findings and events with those words are below."),
		rest,
		others.length > 0 && html("p", "others quiet", "Also in the names of: ", others.map(thing => [opener(thing.name, thing.shown), " "])),
		moreOthers,
	];
}
