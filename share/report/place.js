// SPDX-License-Identifier: GPL-2.0-or-later
// The reader's search, view and open ticket. They live in the address, so that Back and links work.
import { counted, html, remark } from "./dom.js";

export const place = { q: "", view: "", open: "" };
// By list: how many more times its length has been multiplied.
const widened = new Map();
const WIDER_BY = 5;

export function readPlace() {
	const given = new URLSearchParams(location.hash.slice(1));

	for (const key of Object.keys(place))
		place[key] = given.get(key) || "";
}

// A step is one that Back should undo.
export function writePlace(change, isStep) {
	const given = new URLSearchParams(Object.entries(Object.assign(place, change)).filter(([, value]) => value));

	history[isStep ? "pushState" : "replaceState"](null, "", `#${given}`);
}

export const widen = list => widened.set(list, (widened.get(list) || 0) + 1);

// The first of a list, and a line that says how many follow. That line is printed too.
export function firstOf(list, items, most, noun, nouns = `${noun}s`) {
	const shown = items.slice(0, most * WIDER_BY ** (widened.get(list) || 0)), rest = items.length - shown.length;

	return [shown, rest > 0 && remark(`${counted(rest, `more ${noun}`, `more ${nouns}`)} not shown. `,
		html("button", { type: "button", "data-widen": list }, "Show more"))];
}
