import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { keyOfFinding } from '../../extension/core/finding';
import { foldStack, type RankStack, tellingStacks, titleOfStack } from '../../extension/core/stack';
import { countOf, formatCount, formatLocation } from '../../extension/core/wording';
import type { JobSelection, ListedFinding, Overview } from '../../extension/features/jobs/protocol';
import { showPanel } from '../shared/panel';
import { Link, LinkedText, SourceLink } from '../shared/parts';
import { Notice } from '../shared/states';
import { request } from './api';
import './findings.css';

export function Findings({ overview, selection }: { overview: Overview; selection: JobSelection }): VNode {
  const { findings, findingsLeftOut, suppressed, suppressedCount, verdict, gaps, limits, failure } = overview;
  const view = (finding: ListedFinding, isSuppressed: boolean): VNode => (
    <FindingView
      finding={finding}
      isSuppressed={isSuppressed}
      chosenBy={keyOfFinding(finding) === selection.finding ? selection : null}
    />
  );
  return (
    <section class="section findings" aria-label="Findings">
      <h3 class="section-title">Findings</h3>
      {failure !== null && <Notice severity="error">The recording can no longer be read. {failure}</Notice>}
      {gaps.map((gap) => (
        <Notice severity="warning">{gap}</Notice>
      ))}
      {findings.map((finding) => view(finding, false))}
      {findingsLeftOut > 0 && <p>The Problems panel has {countOf(findingsLeftOut, 'more finding')}.</p>}
      {suppressedCount > 0 && (
        <details>
          <summary>{formatCount(suppressedCount)} suppressed</summary>
          {suppressed.map((finding) => view(finding, true))}
          {suppressedCount > suppressed.length && <p>The Findings view has all of them.</p>}
        </details>
      )}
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

interface FindingProps {
  finding: ListedFinding;
  isSuppressed: boolean;
  /** A new object each time that the user asks for this finding. */
  chosenBy: JobSelection | null;
}

function FindingView({ finding, isSuppressed, chosenBy }: FindingProps): VNode {
  const { kind, severity, message, locations, data, stacks = [], details } = finding;
  const known = [...locations, ...stacks.flatMap(({ frames }) => frames.map(({ location }) => location))];
  const article = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!chosenBy) return;
    article.current?.closest('details')?.setAttribute('open', '');
    article.current?.scrollIntoView({ block: 'nearest' });
  }, [chosenBy]);
  return (
    <article ref={article} class="finding" aria-label={kind} aria-current={chosenBy !== null}>
      <Notice severity={severity}>
        <div class="origin">
          <h3>{kind}</h3>
          {locations.map((location) => (
            <SourceLink location={location} />
          ))}
        </div>
        <p>
          <LinkedText text={message} known={known} />
        </p>
        {tellingStacks(stacks).map((stack) => (
          <Stack title={titleOfStack(stack, stacks)} stack={stack} />
        ))}
        {details && (
          <pre class="mono">
            <LinkedText text={details.join('\n')} known={known} />
          </pre>
        )}
        <div class="origin">
          {kind === 'deadlock' || kind === 'stall' ? (
            <Link onClick={() => showPanel('showWaits')}>Show who waits for whom</Link>
          ) : (
            data && <Link onClick={() => showPanel(data.command, data.selection)}>Show its data</Link>
          )}
          <Link onClick={() => void request('explain', finding)}>Cause and remedy</Link>
          {!isSuppressed && <Link onClick={() => void request('suppress', finding)}>Suppress</Link>}
        </div>
      </Notice>
    </article>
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
