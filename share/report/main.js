// SPDX-License-Identifier: GPL-2.0-or-later
// Draws the page, and draws it again when the reader or the file changes something.
import { byId, show } from "./dom.js";
import { copyOf, drawFindings } from "./findings.js";
import { follow } from "./follow.js";
import { drawInventory } from "./inventory.js";
import { answerProbe, stampOf } from "./load.js";
import { drawMap } from "./map.js";
import { readModel, thingNamed } from "./model.js";
import { place, readPlace, widen, writePlace } from "./place.js";
import { drawCursor, hideTip, watchMap } from "./pointer.js";
import { drawResults } from "./results.js";
import { search } from "./search.js";
import { showStatus } from "./status.js";
import { drawTicket } from "./ticket.js";
import { drawTimeline, drawWorst } from "./timeline.js";

// The parts of the latest file, as the command wrote them; and what the search has found in its model.
const current = { written: {}, model: null, found: null };

// A page that tells of trouble has no data, and the last that had some stays in sight.
function takeParts(page) {
	const data = page.getElementById("data");

	if (data)
		current.model = readModel(JSON.parse(data.textContent));
	for (const id of data || !current.model ? ["warning", "written", "summary", "findings", "week"] : ["warning"])
		current.written[id] = document.importNode(page.getElementById(id), true);
	current.written.title = page.title;
}

function showTicket() {
	const dialog = byId("ticket"), isWanted = Boolean(place.open && current.model);

	if (isWanted)
		show(dialog, drawTicket(current.model, thingNamed(current.model, place.open)));
	if (isWanted && !dialog.open)
		dialog.showModal();
	else if (!isWanted && dialog.open)
		dialog.close();
	document.body.classList.toggle("has-ticket", isWanted);
}

function draw(printing = false) {
	const { model, written, found } = current;

	show(byId("written"), copyOf(written.written));
	show(byId("summary"), copyOf(written.summary));
	byId("find").hidden = !model;
	if (!model)
		return;
	show(byId("results"), drawResults(model, found, place.q));
	show(byId("findings"), drawFindings(model, written.findings, found));
	show(byId("map"), drawMap(model, found, printing));
	// Its figures are those of the whole fabric.
	show(byId("week"), found ? [] : copyOf(written.week));
	show(byId("timeline"), drawTimeline(model, found, printing));
	show(byId("worst"), drawWorst(model, found));
	show(byId("inventory"), drawInventory(model, found));
	showTicket();
	drawCursor();
}

function searchAndDraw() {
	if (byId("search").value !== place.q)
		byId("search").value = place.q;
	current.found = current.model && search(current.model, place.q);
	draw();
}

// A new finding above moves all below it, and a list may change its order under the keyboard.
function keepingPlace(change) {
	const anchor = scrollY > 0 && [...document.querySelectorAll("section")].find(section => section.getBoundingClientRect().bottom > innerHeight / 3);
	const top = anchor && anchor.getBoundingClientRect().top;
	const focused = document.activeElement, within = focused && focused.closest("section, dialog");
	const key = within && ["data-open", "data-board"].find(name => focused.hasAttribute(name)), value = key && focused.getAttribute(key);

	change();
	if (anchor && !anchor.hidden)
		scrollBy(0, anchor.getBoundingClientRect().top - top);
	if (key && document.activeElement.getAttribute(key) !== value) {
		const same = [...within.querySelectorAll(`[${key}]`)].find(element => element.getAttribute(key) === value);

		if (same)
			same.focus({ preventScroll: true });
		drawCursor();
	}
}

function openTicket(name) {
	hideTip();
	writePlace({ open: name }, true);
	showTicket();
	byId("ticket").scrollTop = 0;
}

function narrowTo(query) {
	writePlace({ q: query }, !query !== !place.q);
	searchAndDraw();
	scrollTo(0, 0);
}

function takeClick(event) {
	const target = event.target.closest("a[data-open], button");
	const { open, view, widen: list, clear } = target ? target.dataset : {};

	if (open && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
		event.preventDefault();
		openTicket(open);
	} else if (clear === "ticket" || event.target === byId("ticket")) {
		openTicket("");
	} else if (clear) {
		narrowTo("");
	} else if (view) {
		writePlace({ view }, true);
		draw();
	} else if (list) {
		widen(list);
		draw();
	}
}

function listen() {
	addEventListener("click", takeClick);
	addEventListener("popstate", () => {
		readPlace();
		searchAndDraw();
	});
	addEventListener("keydown", event => {
		if (event.key === "/" && event.target !== byId("search") && !place.open && !event.ctrlKey && !event.metaKey) {
			event.preventDefault();
			byId("search").focus();
			byId("search").select();
		}
	});
	addEventListener("beforeprint", () => draw(true));
	addEventListener("afterprint", () => draw());
	matchMedia("(max-width: 600px)").addEventListener("change", () => draw(matchMedia("print").matches));
	byId("search").addEventListener("input", () => narrowTo(byId("search").value));
	byId("find").addEventListener("submit", event => {
		const [best] = current.found ? [...current.found.exact, ...current.found.partial] : [];

		event.preventDefault();
		if (best)
			openTicket(best.name);
	});
	byId("ticket").addEventListener("close", () => place.open && !byId("ticket").open && openTicket(""));
	watchMap(openTicket);
}

function start() {
	const stamp = stampOf(document);
	const tell = freshness => showStatus(freshness, current.written, current.model ? current.model.source : "");

	takeParts(document);
	readPlace();
	listen();
	searchAndDraw();
	if (!stamp.period) {
		tell({ state: "still", age: "A report, which does not refresh." });
		return;
	}
	follow(stamp, (page, next) => {
		// Another release wrote it, or a single report has taken the file's place.
		if (next.version !== stamp.version || !next.period) {
			location.reload();
			throw new Error("it has been replaced by another kind");
		}
		takeParts(page);
		keepingPlace(searchAndDraw);
	}, tell);
}

if (!answerProbe())
	start();
