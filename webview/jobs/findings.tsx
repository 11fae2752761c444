import type { VNode } from 'preact';
import { foldStack, type RankStack, tellingStacks, titleOfStack } from '../../extension/core/stack';
import { countOf, formatLocation } from '../../extension/core/wording';
import type { Overview } from '../../extension/features/jobs/protocol';
import { showPanel } from '../shared/panel';
import { Link, SourceLink } from '../shared/parts';
import { Notice } from '../shared/states';

export function Findings({ overview }: { overview: Overview }): VNode {
  const { findings, findingsLeftOut, verdict, gaps, limits, failure } = overview;
  return (
    <section class="section findings" aria-label="Findings">
      <h3 class="section-title">Findings</h3>
      {failure !== null && <Notice severity="error">The recording can no longer be read. {failure}</Notice>}
      {gaps.map((gap) => (
        <Notice severity="warning">{gap}</Notice>
      ))}
      {findings.map(({ kind, severity, message, locations, stacks = [], details }) => (
        <Notice severity={severity}>
          <div>{message}</div>
          <div class="origin">
            <span class="muted">{kind}</span>
            {locations.map((location) => (
              <SourceLink location={location} />
            ))}
            {(kind === 'deadlock' || kind === 'stall') && (
              <Link onClick={() => showPanel('showWaits')}>Show who waits for whom</Link>
            )}
          </div>
          {tellingStacks(stacks).map((stack) => (
            <Stack title={titleOfStack(stack, stacks)} stack={stack} />
          ))}
          {details && <pre class="mono">{details.join('\n')}</pre>}
        </Notice>
      ))}
      {findingsLeftOut > 0 && <p>The Problems panel has {countOf(findingsLeftOut, 'more finding')}.</p>}
      {verdict !== null && failure === null && <p>{verdict}</p>}
      {limits.length > 0 && (
        <ul class="limits muted" aria-label="Not kept or not checked">
          {limits.map((limit) => (
            <li>{limit}</li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Stack({ title, stack: { frames, cut } }: { title: string; stack: RankStack }): VNode {
  return (
    <>
      <div class="muted">{title}, innermost first:</div>
      <ol class="finding-stack mono" aria-label={title}>
        {foldStack(frames).map(({ text, location }) => {
          const after = location ? text.slice(formatLocation(location).length) : text;
          return (
            <li class={location ? undefined : 'muted'}>
              {location && <SourceLink location={location} />}
              {after}
            </li>
          );
        })}
        {cut && <li class="muted">…</li>}
      </ol>
    </>
  );
}
