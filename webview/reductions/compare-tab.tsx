import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, formatCount } from '../../extension/core/wording';
import { BITWISE, type ShownDifference } from '../../extension/features/reductions/comparison/difference';
import type { Calls, ComparisonView } from '../../extension/features/reductions/protocol';
import { Link, SourceLink, Toolbar } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Button } from '../shared/toolkit';
import { request, useRequest } from './api';
import { NumberField } from './controls';

type Show = (calls: Calls, callNumber: number, cell: number) => void;

export function CompareTab({ onShow }: { onShow: Show }): VNode {
  const [tolerance, setTolerance] = useState(BITWISE);
  const query = useRequest('comparison', { tolerance });
  const bitwise = tolerance.relative === 0 && tolerance.absolute === 0;

  const body = (view: ComparisonView | null): VNode => {
    if (!view) {
      return (
        <EmptyState icon="git-compare" title="Nothing to compare with yet">
          Choose another recording to find the first reduction whose result differs, and why. The rank counts
          need not be the same.
        </EmptyState>
      );
    }
    const { differences, compared, differing, uncompared } = view;
    const summary =
      compared === 0
        ? 'No reduction could be compared'
        : `${differing === 0 ? 'None' : formatCount(differing)} of ${countOf(compared, 'compared reduction')} ` +
          `${differing > 1 ? 'differ' : 'differs'} ${bitwise ? 'bitwise' : 'beyond the tolerance'}`;
    return (
      <div class="scroll">
        <header class="section title">
          <h2 aria-live="polite">{summary}</h2>
          <div class="muted">A: {view.nameA}</div>
          <div class="muted">B: {view.nameB}</div>
        </header>
        {uncompared.map((sentence) => (
          <Notice key={sentence}>{sentence}</Notice>
        ))}
        {differences.map((shown, index) => (
          <DifferenceCard
            key={index}
            title={index === 0 ? 'First difference' : 'Later, on another line'}
            shown={shown}
            onShow={onShow}
          />
        ))}
      </div>
    );
  };

  return (
    <>
      <Toolbar label="Comparison">
        <Button icon="git-compare" onClick={() => void request('chooseComparison', undefined)}>
          Compare With…
        </Button>
        <NumberField
          label="Relative tolerance"
          whole={false}
          value={tolerance.relative}
          onSubmit={(relative) => setTolerance({ ...tolerance, relative })}
        />
        <NumberField
          label="Absolute tolerance"
          whole={false}
          value={tolerance.absolute}
          onSubmit={(absolute) => setTolerance({ ...tolerance, absolute })}
        />
      </Toolbar>
      <Loaded query={query}>{body}</Loaded>
    </>
  );
}

function DifferenceCard({
  title,
  shown,
  onShow,
}: {
  title: string;
  shown: ShownDifference;
  onShow: Show;
}): VNode {
  const { difference, place, launches, siteKey, process, cell, textA, textB } = shown;
  const { call, location, callNumber, rank, element, explanation } = difference;
  return (
    <section class="section" aria-label={title}>
      <h3 class="section-title">{title}</h3>
      <div>
        {call} at <SourceLink location={location} fallback={place} />,{' '}
        <Link title="Show this call of run A" onClick={() => onShow({ siteKey, process }, callNumber, cell)}>
          call {formatCount(callNumber)}
        </Link>
        , rank {rank}, element {formatCount(element)}
        {launches && `, of ${launches}`}
      </div>
      <dl>
        <dt>A</dt>
        <dd class="mono">{textA}</dd>
        <dt>B</dt>
        <dd class="mono">{textB}</dd>
        <dt>Why</dt>
        <dd>{explanation}</dd>
      </dl>
    </section>
  );
}
