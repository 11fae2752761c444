import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SlowRow } from '../../extension/features/jobs/slow-table';
import { showPanel, useJob } from '../shared/panel';
import { Link, SourceLink } from '../shared/parts';
import { Loaded } from '../shared/states';
import { useRequest } from './api';
import './slow-ranks.css';

const FIRST_ROWS = 8;
const PAGE = 32;

export function SlowRanks({ onSelect }: { onSelect: (process: number) => void }): VNode | null {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const query = useRequest('slowRanks', limit);
  const section = useRef<HTMLElement>(null);
  const width = useRef(0);
  const { phase } = useJob();
  // While the job runs the section keeps its greatest height, or the table below would jump with every line.
  useLayoutEffect(() => {
    const element = section.current;
    if (!element) return;
    const keeps = phase === 'running' && width.current === element.offsetWidth;
    element.style.minHeight = keeps ? getComputedStyle(element).height : '';
    width.current = element.offsetWidth;
  });
  // A job without MPI has no ranks to compare.
  if (query.data?.rows.length === 0) return null;
  return (
    <section ref={section} class="section slow-ranks" aria-label="Who is slow">
      <div class="section-head">
        <h3 class="section-title">Who is slow</h3>
        <span class="muted">from MPI_Init to MPI_Finalize</span>
        <Link onClick={() => showPanel('showWaitingTime')}>Show waiting by line</Link>
      </div>
      <Loaded query={query}>
        {({ verdicts, rows, notes, isShortened }) => (
          <>
            {verdicts.map((verdict) => (
              <p>{verdict}</p>
            ))}
            <table class="table" aria-label="Time by rank">
              <thead>
                <tr>
                  <th scope="col">Rank</th>
                  <th scope="col" class="bar" aria-label="Shares of the time" />
                  <th scope="col" class="number">
                    <i class="outside-mpi" /> Outside MPI
                  </th>
                  <th scope="col" class="number">
                    <i class="transfer" /> In MPI
                  </th>
                  <th
                    scope="col"
                    class="number"
                    title="The part of the time in MPI before the other ranks came"
                  >
                    <i class="waiting" /> Of it waiting
                  </th>
                  <th scope="col" class="number" title="Its time outside MPI, against the mean of all ranks">
                    Imbalance
                  </th>
                  <th scope="col" class="lines" title="Summed over the ranks that wait">
                    Others wait for it at
                  </th>
                </tr>
              </thead>
              <tbody>
                {rows.map((row) => (
                  <Row row={row} onSelect={onSelect} />
                ))}
              </tbody>
            </table>
            {notes.map((note) => (
              <p class="muted note">{note}</p>
            ))}
            {isShortened && (
              <p>
                <Link onClick={() => setLimit(limit + PAGE)}>Show more ranks</Link>
              </p>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

function Row({ row, onSelect }: { row: SlowRow; onSelect: (process: number) => void }): VNode {
  const { process, label, slow, shares, awaitedAt } = row;
  const width = (share: number): { width: string } => ({ width: `${100 * share}%` });
  return (
    <tr class={slow ? 'slow' : undefined}>
      <th scope="row">
        {process === null ? (
          label
        ) : (
          <Link title="Show its call sites" onClick={() => onSelect(process)}>
            {label}
          </Link>
        )}{' '}
        {slow && <span class="badge">slow</span>}
      </th>
      <td class="bar">
        <div>
          <i class="outside-mpi" style={width(shares.outside)} />
          <i class="transfer" style={width(shares.transfer)} />
          <i class="waiting" style={width(shares.waiting)} />
        </div>
      </td>
      {[row.outside, row.inMpi, row.waiting, row.imbalance].map((text) => (
        <td class="number">{text}</td>
      ))}
      <td class="lines">
        {awaitedAt.map(({ call, location, place, seconds }) => (
          <div>
            <span class="mono">{call}</span> <SourceLink location={location} fallback={place} />{' '}
            <span class="seconds">{seconds}</span>
          </div>
        ))}
      </td>
    </tr>
  );
}
