import type { VNode } from 'preact';
import { groupBy } from '../../extension/core/collections';
import { formatCount, formatLocation } from '../../extension/core/wording';
import {
  KINDS,
  type Growth,
  type ShownDifference,
} from '../../extension/features/reductions/comparison/difference';
import {
  describeCounts,
  headlineOf,
  KIND_TITLES,
  remarksOn,
} from '../../extension/features/reductions/comparison/wording';
import type { Calls, ComparisonView } from '../../extension/features/reductions/protocol';
import { Link, SourceLink } from '../shared/parts';
import { Plot } from '../shared/plot';
import { Notice } from '../shared/states';
import { request } from './api';

export type ShowReduction = (calls: Calls, callNumber: number, cell: number) => void;

export function ComparisonResult({ view, onShow }: { view: ComparisonView; onShow: ShowReduction }): VNode {
  const { differences, growth, uncompared, reductions, messages } = view;
  const first = differences[0]?.difference.kind === 'timer' ? undefined : differences[0];
  const listed = groupBy(differences.slice(first ? 1 : 0), ({ difference }) => difference.kind);
  const show = ({ siteKey, process, in: where, difference }: ShownDifference): void => {
    if ('cell' in where) onShow({ siteKey, process }, difference.callNumber, where.cell);
    else void request('showMessage', { siteKey, process, capture: where.capture });
  };
  const callLink = (shown: ShownDifference, prefix = ''): VNode => (
    <Link title="Show this call of run A" onClick={() => show(shown)}>
      {prefix}
      {formatCount(shown.difference.callNumber)}
    </Link>
  );
  return (
    <div class="scroll">
      <header class="section title">
        <h2 aria-live="polite">{headlineOf(view)}</h2>
        <div class="muted">A: {view.nameA}</div>
        <div class="muted">B: {view.nameB}</div>
        {reductions.compared + messages.compared > 0 && <div class="muted">{describeCounts(view)}</div>}
      </header>
      {first && (
        <section class="section first-difference" aria-label="First difference">
          <div>
            <CallAt {...first.difference} place={first.place} />, {callLink(first, 'call ')}, rank{' '}
            {first.difference.rank}, element {first.element}
            {first.launches && `, of ${first.launches}`}
          </div>
          <dl>
            <dt>A</dt>
            <dd class="mono">{first.textA}</dd>
            <dt>B</dt>
            <dd class="mono">{first.textB}</dd>
            <dt>Why</dt>
            <dd>{[first.difference.explanation, ...remarksOn(view)].join(' ')}</dd>
          </dl>
        </section>
      )}
      {growth && <GrowthPlot growth={growth} />}
      {KINDS.map((kind) => {
        const lines = listed.get(kind);
        return (
          lines && (
            <section key={kind} class="section wide" aria-label={KIND_TITLES[kind]}>
              <h3 class="section-title">{KIND_TITLES[kind]}</h3>
              <table class="table differences">
                <thead>
                  <tr>
                    <th scope="col">Line</th>
                    {['Call', 'Rank', 'Element'].map((heading) => (
                      <th key={heading} scope="col" class="number">
                        {heading}
                      </th>
                    ))}
                    <th scope="col">Values</th>
                  </tr>
                </thead>
                <tbody>
                  {lines.map((shown, index) => (
                    <tr key={index} title={shown.difference.explanation}>
                      <td>
                        <CallAt {...shown.difference} place={shown.place} />
                        {shown.launches && `, of ${shown.launches}`}
                      </td>
                      <td class="number">{callLink(shown)}</td>
                      <td class="number">{shown.difference.rank}</td>
                      <td class="number">{kind === 'size' ? '' : shown.element}</td>
                      <td class="mono values">
                        <div>
                          <span class="muted">A</span> {shown.textA}
                        </div>
                        <div>
                          <span class="muted">B</span> {shown.textB}
                        </div>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </section>
          )
        );
      })}
      {uncompared.map((sentence) => (
        <Notice key={sentence}>{sentence}</Notice>
      ))}
    </div>
  );
}

function CallAt({ call, location, place }: Pick<Growth, 'call' | 'location' | 'place'>): VNode {
  return (
    <>
      {call} at <SourceLink location={location} fallback={place} />
      {location && place.slice(formatLocation(location).length)}
    </>
  );
}

function GrowthPlot({ growth }: { growth: Growth }): VNode {
  const { points } = growth;
  return (
    <section class="section" aria-label="Over the run">
      <h3 class="section-title">Over the run</h3>
      <div>
        <CallAt {...growth} />
      </div>
      <Plot
        label="Relative difference, call by call"
        x={points.map(({ callNumber }) => callNumber)}
        xLabel="call"
        series={[{ label: 'relative difference', values: points.map(({ relative }) => relative) }]}
        log
        height={180}
      />
      {points.some(({ relative }) => relative === 0 || relative === Infinity) && (
        <p class="muted">A call that is the same in both runs, or not finite in one, leaves a gap.</p>
      )}
    </section>
  );
}
