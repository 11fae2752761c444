import { formatRanks, nameRanks } from '../../extension/core/rank-set';
import { countOf } from '../../extension/core/wording';
import type { RankComparison, ValueGroup } from '../../extension/features/debugger/inspection/compare';
import type { ArrayQuestion } from '../../extension/features/debugger/inspection/requests';
import type { CompareApi, CompareSelection } from '../../extension/features/debugger/protocol';
import { createClient } from '../shared/client';
import { mountPanel, useSelection } from '../shared/panel';
import { SourceLink, Toolbar } from '../shared/parts';
import { Plot } from '../shared/plot';
import { useSetting } from '../shared/settings';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { IconButton, TextField } from '../shared/toolkit';
import './compare.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const { request, useRequest } = createClient<CompareApi>();

const EMPTY_STATES = {
  'not-debugged': {
    title: 'This job is not being debugged',
    remedy: 'Start it with F5, or use Attach Debugger while it runs.',
  },
  'none-stopped': { title: 'No rank is stopped', remedy: 'The values appear when ranks stop.' },
};

function ComparePanel(): VNode {
  const [question, setQuestion] = useSetting<ArrayQuestion>('comparedExpression', {
    expression: '',
    scope: null,
  });
  const [text, setText] = useState(question.expression);
  const [count, setCount] = useState(question.count ?? '');
  useSelection<CompareSelection>(({ question: asked }) => {
    if (!asked) return;
    setQuestion(asked);
    setText(asked.expression);
    setCount(asked.count ?? '');
  });
  const { expression, scope } = question;
  const query = useRequest('compare', question, { enabled: expression !== '' });
  const takesCount = typeof query.data === 'object' && query.data.takesCount;
  const ask = (typed: string, length: string): void => {
    setCount(length);
    setQuestion({ scope, expression: typed.trim(), count: length.trim() || undefined });
  };
  return (
    <>
      <Toolbar label="Compare">
        <TextField
          label="Expression"
          icon="symbol-variable"
          size={20}
          placeholder="Expression"
          value={text}
          onInput={setText}
          onSubmit={(typed) => ask(typed, typed.trim() === expression ? count : '')}
        />
        {takesCount && (
          <TextField
            label="Length"
            icon="symbol-array"
            size={8}
            placeholder="Length"
            value={count}
            onInput={setCount}
            onSubmit={(typed) => ask(text, typed)}
          />
        )}
        {scope && (
          <span class="muted">
            in <span class="mono">{scope.function}</span>
          </span>
        )}
        <span class="spacer" />
        <IconButton
          icon="table"
          label="Inspect as Buffer"
          disabled={expression === ''}
          onClick={() => void request('inspect', question)}
        />
      </Toolbar>
      {expression === '' ? (
        <EmptyState title="Type an expression" icon="symbol-variable">
          It is evaluated on every stopped rank, and again at each stop.
        </EmptyState>
      ) : (
        <Loaded query={query}>
          {(answer) =>
            typeof answer === 'string' ? (
              <EmptyState title={EMPTY_STATES[answer].title} icon="debug-pause">
                {EMPTY_STATES[answer].remedy}
              </EmptyState>
            ) : (
              <Comparison comparison={answer} />
            )
          }
        </Loaded>
      )}
    </>
  );
}

function Comparison({ comparison }: { comparison: RankComparison }): VNode {
  const { expression, summary, groups, plot, notes } = comparison;
  return (
    <div class="scroll">
      <h2 class="section verdict" aria-live="polite">
        {summary}
      </h2>
      {notes.map((note) => (
        <Notice key={note} severity="warning">
          {note}
        </Notice>
      ))}
      {plot && (
        <div class="section">
          <Plot
            label={`${expression} by rank`}
            x={plot.ranks}
            xLabel="Rank"
            height={190}
            series={[{ label: expression, values: plot.values, style: 'bars' }]}
          />
        </div>
      )}
      <table class="table" aria-label="Values">
        <thead>
          <tr>
            <th scope="col">Ranks</th>
            <th scope="col">Value</th>
            <th scope="col">At</th>
            <th scope="col" aria-label="Actions" />
          </tr>
        </thead>
        <tbody>{groups.map(groupRow)}</tbody>
      </table>
    </div>
  );
}

function groupRow({ text, kind, length, difference, ranks, places }: ValueGroup): VNode {
  return (
    <tr key={ranks[0]}>
      <th scope="row">{formatRanks(ranks)}</th>
      <td class="answer">
        <div class={kind === 'missing' ? 'muted' : `mono ${kind}`}>{text}</div>
        {length !== null && <div class="muted">{countOf(length, 'element')}</div>}
        {difference !== null && <div class="difference">First difference: {difference}</div>}
      </td>
      <td>
        {places.map((place) => (
          <div key={place.ranks}>
            <SourceLink location={place.location} />
            {places.length > 1 && <span class="muted"> on {place.ranks}</span>}
          </div>
        ))}
      </td>
      <td>
        <IconButton
          icon="target"
          label={`Focus on ${nameRanks(ranks)}`}
          onClick={() => void request('focus', ranks)}
        />
      </td>
    </tr>
  );
}

mountPanel(ComparePanel, ComparePanel);
