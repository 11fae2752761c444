import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { inPages } from '../../extension/core/rank-set';
import { Dropdown } from './toolkit';

interface RankOption {
  readonly value: number;
  readonly label: string;
}

interface RankDropdownProps {
  label: string;
  value: number;
  options: readonly RankOption[];
  onChange: (value: number) => void;
}

function rangeLabel(labels: readonly (string | number)[]): string {
  return labels.length > 1 ? `${labels[0] ?? ''}–${labels.at(-1) ?? ''}` : labels.join();
}

/** Selects a rank. With many ranks it lists one range of them, and a second dropdown selects the range. */
export function RankDropdown({ label, value, options, onChange }: RankDropdownProps): VNode {
  const pages = inPages(options);
  const page = pages.find((ranks) => ranks.some((rank) => rank.value === value)) ?? pages[0] ?? [];
  const firstOf = (ranks: readonly RankOption[]): number => ranks[0]?.value ?? value;
  return (
    <>
      <Dropdown label={label} value={value} options={page} onChange={onChange} />
      {pages.length > 1 && (
        <Dropdown
          label="of range"
          value={firstOf(page)}
          options={pages.map((ranks) => ({
            value: firstOf(ranks),
            label: rangeLabel(ranks.map((rank) => rank.label)),
          }))}
          onChange={onChange}
        />
      )}
    </>
  );
}

/** The rows in the selected range of ranks, and a dropdown for the range if there are several. */
export function useRankRange<Row extends { readonly rank: number }>(
  rows: readonly Row[],
): { shown: readonly Row[]; chooser: VNode | null } {
  const pages = inPages(rows);
  const [wanted, choose] = useState(0);
  const page = wanted < pages.length ? wanted : 0;
  const options = pages.map((own, value) => ({ value, label: rangeLabel(own.map(({ rank }) => rank)) }));
  return {
    shown: pages[page] ?? [],
    chooser:
      pages.length > 1 ? <Dropdown label="Ranks" value={page} options={options} onChange={choose} /> : null,
  };
}
