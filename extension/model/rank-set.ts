/** `0, 2–63`. */
export function formatRanks(ranks: Iterable<number>): string {
  const runs: { first: number; last: number }[] = [];
  for (const rank of [...new Set(ranks)].sort((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.last === rank - 1) run.last = rank;
    else runs.push({ first: rank, last: rank });
  }
  return runs
    .map(({ first, last }) =>
      first === last ? `${first}` : `${first}${last === first + 1 ? ', ' : '–'}${last}`,
    )
    .join(', ');
}

/** `rank 1` or `ranks 0, 2–63`. */
export function nameRanks(ranks: Iterable<number>): string {
  const distinct = new Set(ranks);
  return `${distinct.size === 1 ? 'rank' : 'ranks'} ${formatRanks(distinct)}`;
}
