// SPDX-License-Identifier: GPL-2.0-or-later
// Firmware and cables, in groups.
import { figure, html, opener, table } from "./dom.js";

function groupTable(groups, noun, keys) {
	return groups.length > 0 && table(
		[[noun, "number"], ...Object.values(keys).map(heading => [heading, "tight"]), ["Odd ones", ""]],
		groups.map(group => [figure(group.count), ...Object.keys(keys).map(key => group[key] === null ? "-" : `${group[key]}`),
			group.odd.map(name => [opener(name), " "])]));
}

export function drawInventory(model, found) {
	const used = new Set(found ? [...found.ports].flatMap(port => [port.cable, port.node.model]) : []);
	const [models, cables] = [model.models, model.cables].map(groups => groups.filter(group => !found || used.has(group)));

	return models.length + cables.length === 0 ? [] : [
		html("h2", "", "Firmware and cables"),
		groupTable(models, "Nodes", { psid: "PSID", device: "Device", firmware: "Firmware" }),
		groupTable(cables, "Cables", { vendor: "Vendor", part: "Part", kind: "Kind", length: "Metres" }),
	];
}
