import type { VNode } from 'preact';
import { formatSeconds } from '../../../extension/core/wording';
import type { ShownOutput, ShownRun } from '../../../extension/features/opencl/kernel/protocol';
import { OCLGRIND } from '../../../extension/features/opencl/kernel/run';
import { DEFAULT_DISPLAY, TableTab, useRowOrder } from '../../buffers/table-tab';
import { useJob } from '../../shared/panel';
import { SourceLink } from '../../shared/parts';
import { useSetting } from '../../shared/settings';
import { Notice } from '../../shared/states';
import { Icon, IconButton, Tabs } from '../../shared/toolkit';
import { request } from './api';

interface ResultProps {
  run: ShownRun;
  /** What has changed since the run, if anything. */
  changed: string | null;
  /** The tab that the user last chose. */
  wanted: string;
  choose: (tab: string) => void;
}

export function Result({ run, changed, wanted, choose }: ResultProps): VNode {
  const { launched, failure, problems, outputs } = run;
  // These tab names contain a space, so they cannot clash with a parameter's name.
  const texts = new Map(
    [
      ['Printed text', run.printed],
      ['Build log', run.buildLog],
    ].filter(([, text]) => text?.trim()) as [string, string][],
  );
  const tabs = [...outputs.map(({ name }) => name), ...texts.keys()];
  const first =
    outputs.find((one) => one.changed)?.name ?? (!launched && texts.has('Build log') ? 'Build log' : tabs[0]);
  const tab = tabs.includes(wanted) ? wanted : first;
  const output = outputs.find(({ name }) => name === tab);
  const isClean = !problems.some(({ severity }) => severity === 'error');
  return (
    <>
      {changed && (
        <Notice severity="warning">
          Out of date: {changed} has changed since this result. Run it again.
        </Notice>
      )}
      {launched && (
        <div class="summary" role="status" aria-label="Result">
          <Icon name={changed ? 'history' : isClean ? 'pass' : 'error'} />
          <h2>
            {changed ? 'The earlier run took' : 'Ran in'} {formatSeconds(launched.seconds)}
          </h2>
          <span class="muted">
            on {launched.device}
            {launched.device === OCLGRIND &&
              `. The time says nothing about a real device.${isClean ? ' No fault was found.' : ''}`}
          </span>
        </div>
      )}
      <div class="problems">
        {failure && <Notice severity="error">{failure}</Notice>}
        {problems.map(({ severity, message, location }, index) => (
          <Notice key={index} severity={severity}>
            {location && <SourceLink location={location} />} {message}
          </Notice>
        ))}
      </div>
      {tab !== undefined && (
        <>
          <Tabs
            label="Outputs"
            value={tab}
            tabs={tabs.map((value) => ({ value, label: value }))}
            onChange={choose}
          />
          <div class={changed ? 'tab-content outdated' : 'tab-content'} role="tabpanel">
            {output ? (
              <Output key={tab} {...output} />
            ) : (
              <pre class="scroll section mono" tabIndex={0}>
                {texts.get(tab)}
              </pre>
            )}
          </div>
        </>
      )}
    </>
  );
}

function Output({ name, changed, buffer }: ShownOutput): VNode {
  const [order, setOrder] = useRowOrder(`${useJob().id} ${name}`, buffer);
  const [display, setDisplay] = useSetting('display', DEFAULT_DISPLAY);
  return (
    <>
      <div class="summary">
        <span>{buffer.contents}</span>
        <span class="muted">
          {changed && <span class="swatch changed" />} {changed ? 'changed' : 'not changed'} by the kernel
        </span>
        <span class="spacer" />
        <IconButton
          icon="export"
          label={`Export ${name}`}
          onClick={() => void request('export', { ref: buffer.ref, order })}
        />
      </div>
      {buffer.notes.map(({ severity, text }) => (
        <Notice key={text} severity={severity}>
          {text}
        </Notice>
      ))}
      <TableTab {...{ buffer, order, setOrder, display, setDisplay }} startRow={0} />
    </>
  );
}
