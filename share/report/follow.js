// SPDX-License-Identifier: GPL-2.0-or-later
// Follows the file, and knows how old the page is. The viewer's clock may be wrong by any amount, so
// only a change of the file that this page has seen proves that the command is still running.
import { loadPage, stampOf } from "./load.js";

// In seconds: the time for writing, copying and loading a page.
const SLACK = 5;
const RECENT_MAX = 100;

// The steady clock stops while a laptop sleeps, and the other may be set back. The longer one counts.
const moment = () => [performance.now(), Date.now()];
const secondsSince = ([steady, day]) => Math.max(performance.now() - steady, Date.now() - day) / 1000;

function ageWords(seconds) {
	const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= 2 * each) || [1, "s"];

	return `${Math.floor(seconds / size)} ${unit}`;
}

const pauseOf = stamp => Math.min(stamp.period / 2, 15);
const limitOf = stamp => 2 * stamp.period + pauseOf(stamp) + SLACK;

// Its state, its age in words, and why it is stale if the page itself does not say.
function freshnessOf({ stamp, opened, seen, writtenAfter, failures, failure }) {
	const byClock = Date.now() / 1000 - stamp.written;
	// A page that only tells of trouble is no update of what is shown.
	const age = seen && !stamp.trouble ? `Updated ${ageWords(secondsSince(seen))} ago.` : "";

	if (failures > 1)
		return { state: "stale", age, why: `This page's file cannot be loaded: ${failure}.` };
	if (secondsSince(writtenAfter || opened) > limitOf(stamp))
		return { state: "stale", age, why: `No new page for ${ageWords(secondsSince(seen || opened))}. See that “pcp infiniband report --refresh” is running, and can write its file.` };
	if (!seen && byClock > limitOf(stamp))
		return { state: "stale", age, why: `By this computer's clock the page is ${ageWords(byClock)} old, and no newer one has come.` };
	if (stamp.trouble)
		return { state: "stale", age };
	return seen ? { state: "live", age } : { state: "unconfirmed", age: "Waiting for the next update, to be sure that it is current." };
}

// Calls `take` with each new page, and `tell` with the freshness each second.
export function follow(stamp, take, tell) {
	const known = { stamp, opened: moment(), failures: 0 };
	// When the last look that found the file began. What the browser first showed may have come from a cache.
	let lastLook = null;
	// Servers that share an address may each hold an old copy, and take turns. That is no change.
	let recent = [stamp.written];

	async function look() {
		const began = moment();

		try {
			const page = await loadPage(), next = stampOf(page);

			if (!recent.includes(next.written)) {
				take(page, next);
				known.stamp = next;
				recent = [next.written, ...recent.slice(0, RECENT_MAX)];
				if (lastLook)
					Object.assign(known, { seen: moment(), writtenAfter: lastLook });
			}
			lastLook = began;
			known.failures = 0;
		} catch (error) {
			known.failures++;
			known.failure = error.message;
		}
		tell(freshnessOf(known));
		setTimeout(look, 1000 * Math.max(pauseOf(known.stamp), 0.5));
	}

	tell(freshnessOf(known));
	setInterval(() => tell(freshnessOf(known)), 1000);
	document.addEventListener("visibilitychange", () => tell(freshnessOf(known)));
	look();
}
