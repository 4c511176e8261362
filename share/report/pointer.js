// SPDX-License-Identifier: GPL-2.0-or-later
// Chooses a port on the map, by mouse, touch or keyboard.
import { byId, percent, stateWords } from "./dom.js";
import { PITCH, boards } from "./map.js";
import { linkWords } from "./model.js";

// The slot that the keyboard is at, by the board's label.
const cursors = new Map();

const pictureOf = event => event.target.closest ? event.target.closest("[data-board]") : null;
const boardOf = picture => boards.get(picture.dataset.board);

export function hideTip() {
	byId("tip").hidden = true;
}

function showTip(port, x, y) {
	const tip = byId("tip");

	tip.hidden = !port;
	if (!port)
		return;
	tip.textContent = `${linkWords(port)}\n${stateWords(port.state)}, use ${percent(port.use)}, wait ${percent(port.wait)}`;
	tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
	tip.style.top = `${y + (y > innerHeight - 100 ? -64 : 16)}px`;
}

function portAt(picture, event) {
	const { slots, rows, columns } = boardOf(picture), box = picture.getBoundingClientRect();
	const unit = box.width / (columns * PITCH + 2);
	const along = (offset, count) => Math.max(0, Math.min(count - 1, Math.floor((offset / unit - 1) / PITCH)));

	return slots[along(event.clientX - box.left, columns) * rows + along(event.clientY - box.top, rows)];
}

function cursorOf(picture) {
	const { slots } = boardOf(picture), at = cursors.get(picture.dataset.board);

	return slots[at] ? at : slots.findIndex(Boolean);
}

// Also after the map has been drawn anew.
export function drawCursor() {
	const picture = document.activeElement;

	if (picture && picture.matches("[data-board]"))
		picture.querySelector(".cursor").setAttribute("d", `M${boardOf(picture).cornerOf(cursorOf(picture))}m-1-1h12v12h-12z`);
}

function moveCursor(picture, step) {
	const { slots } = boardOf(picture), box = picture.getBoundingClientRect();
	let at = cursorOf(picture) + step;

	while (at >= 0 && at < slots.length && !slots[at])
		at += step;
	if (slots[at])
		cursors.set(picture.dataset.board, at);
	drawCursor();
	showTip(slots[cursorOf(picture)], box.left, box.bottom - 8);
}

export function watchMap(open) {
	const on = (type, handle) => byId("map").addEventListener(type, event => pictureOf(event) ? handle(pictureOf(event), event) : hideTip());

	// A finger never leaves, so a tip that it raised would stay.
	on("pointermove", (picture, event) => showTip(event.pointerType === "mouse" && portAt(picture, event), event.clientX, event.clientY));
	on("click", (picture, event) => portAt(picture, event) && open(portAt(picture, event).name));
	on("keyup", (picture, event) => event.key === "Tab" && moveCursor(picture, 0));
	on("keydown", (picture, event) => {
		const { slots, rows } = boardOf(picture);
		const step = { ArrowLeft: -rows, ArrowRight: rows, ArrowUp: -1, ArrowDown: 1 }[event.key];

		if (event.altKey || (!step && event.key !== "Enter" && event.key !== " "))
			return;
		event.preventDefault();
		if (step)
			moveCursor(picture, step);
		else
			open(slots[cursorOf(picture)].name);
	});
	for (const type of ["pointerleave", "focusout"])
		byId("map").addEventListener(type, hideTip);
	addEventListener("scroll", hideTip);
}
