// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's lists and ranges, as src/base/hostlist.c reads them: host3,gpu[001-016,020].

export const NAMES_MAX = 100000;

// The numbers that a pair of brackets holds; null if they are not rising ranges, or are too many.
function numbersOf(ranges) {
	const numbers = [];

	for (const range of ranges.split(",")) {
		const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(range) || [];

		if (!first || Number(last) < Number(first) || numbers.length + (last - first) >= NAMES_MAX)
			return null;
		for (let number = Number(first); number <= last; number++)
			numbers.push(`${number}`.padStart(first.length, "0"));
	}
	return numbers;
}

export const isList = text => /[[,]/.test(text) && !text.includes(" ");

// The set of its names; null if it is malformed, or has too many.
export function expand(text) {
	const names = new Set();

	for (const item of text.split(/,(?![^[]*\])/).filter(Boolean)) {
		let stems = [""];

		for (const [at, piece] of item.split(/\[([^[\]]*)\]/).entries()) {
			const endings = at % 2 ? numbersOf(piece) : /[[\]]/.test(piece) ? null : [piece];

			if (!endings || names.size + stems.length * endings.length > NAMES_MAX)
				return null;
			stems = stems.flatMap(stem => endings.map(ending => stem + ending));
		}
		stems.forEach(name => names.add(name));
	}
	return names;
}
