// Where two takes differ, bar by bar and part by part. Tempo and the feel of the playing do not count.

const STEPS = 12; // in a bar's quarter
const EARLY = 30; // milliseconds by which a note may be played ahead of its bar

/** For each bar, a text that is the same for the same notes. */
function fingerprints(view, part) {
  const prints = view.bars.map(() => []);
  let place = 0;
  for (const [start, , pitch] of part?.notes ?? []) {
    while (view.bars[place + 1]?.start <= start + EARLY) place++;
    const bar = view.bars[place];
    prints[place].push(`${Math.round((4 * STEPS * (start - bar.start)) / (bar.end - bar.start)) + 0}:${pitch}`);
  }
  return prints.map((notes) => notes.sort().join());
}

/** For each part of `view`, the places of the bars that `other` plays differently. */
export function differences(view, other) {
  return view.parts.map((part) => {
    const theirs = fingerprints(other, other.parts.find(({ name }) => name === part.name));
    return fingerprints(view, part).flatMap((print, place) => (print === (theirs[place] ?? "") ? [] : [place]));
  });
}
