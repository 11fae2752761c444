import { LEFT_ON_DEVICE } from '../../extension/core/capture';
import type { BufferSelection } from '../../extension/features/buffers/protocol';
import type { BufferChoice, RowTarget, ShownSite } from '../../extension/features/buffers/shown';
import { mountPanel, useJob, useSelection } from '../shared/panel';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { PaceContext, HistoryUnitContext, useRequest, type HistoryUnit, type Pace } from './api';
import { BufferTabs } from './buffer-tabs';
import { FirstNaN } from './first-nan';
import { HistoryBar, SiteBar, Summary } from './heading';
import { ViewAsForm } from './view-as-form';
import './buffers.css';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

function App(): VNode {
  const running = useJob().phase === 'running';
  const [choice, setChoice] = useState<BufferChoice>({});
  const [waiting, setWaiting] = useState(0);
  const awaited = useRef(0);
  const [choosingType, setChoosingType] = useState(false);
  // Each search for NaN has a number of its own, so that asking again goes there again.
  const [nanSearch, setNanSearch] = useState(0);
  const [target, setTarget] = useState<RowTarget | null>(null);
  const query = useRequest('site', choice, { live: waiting === 0 });
  const shown = query.data;
  // After an error, the user must still be able to select another call.
  const lastShown = useRef(shown);
  lastShown.current = shown ?? lastShown.current;
  const choose = (change: BufferChoice): void => setChoice((last) => ({ ...last, ...change }));
  const here = shown?.buffer ? { process: shown.buffer.ref.process, id: shown.buffer.ref.id } : undefined;
  const pace: Pace = {
    wait: (change) => setWaiting((awaited.current += change)),
    pause: () => choose({ at: here }),
  };
  // The heading shows the capture whose values are on screen. The tabs' effects, which request a new
  // capture's values, run before this effect.
  const [drawn, setDrawn] = useState(shown?.buffer);
  useLayoutEffect(() => {
    if (awaited.current === 0) setDrawn(shown?.buffer);
  }, [shown, waiting]);

  const findNaN = (): void => setNanSearch((last) => last + 1);
  const goTo = (wanted: RowTarget): void => {
    const { siteKey, process, direction, part, at } = wanted;
    setChoice({ siteKey, process, direction, part, at });
    setTarget(wanted);
  };
  const isOnTarget = target?.at.process === here?.process && target?.at.id === here?.id;

  useSelection<BufferSelection>(({ siteKey, process, direction, at, call, findsNaN }) => {
    if (findsNaN) findNaN();
    else if (call) setChoice({ siteKey, process, direction: call.direction, at: { call } });
    else setChoice((last) => ({ siteKey: siteKey ?? last.siteKey, process, direction, at }));
  });
  // Pin the site and the capture: the busiest site may change as the job runs, and positions shift as calls
  // are evicted.
  useLayoutEffect(() => {
    if (!shown || query.loading) return;
    if (choice.siteKey !== shown.siteKey) choose({ siteKey: shown.siteKey });
    if (choice.at && !('id' in choice.at)) choose({ at: here });
  }, [shown, query.loading]);

  const body = (site: ShownSite): VNode => {
    const { buffer } = site;
    if (!buffer && site.variable) {
      return (
        <EmptyState title="This rank's array has not been read" icon="table">
          {site.variable.absence}
        </EmptyState>
      );
    }
    if (!buffer && site.device) {
      return (
        <EmptyState title="No snapshot of this buffer" icon="watch">
          {running && site.device.isAlive
            ? "It is taken at the program's next launch or transfer."
            : 'None was taken on this rank while the buffer lived.'}
        </EmptyState>
      );
    }
    if (!buffer) {
      return (
        <EmptyState title="No buffer of this call has been kept" icon="table">
          {running
            ? 'It appears once this rank sends or receives data here. Turn on Watch to keep whole buffers.'
            : 'This rank moved no data here, or the call is one whose buffers are only counted.'}
        </EmptyState>
      );
    }
    const headed = drawn ?? buffer;
    return (
      <>
        <HistoryBar
          site={site}
          buffer={headed}
          following={!choice.at}
          here={here}
          choose={choose}
          reload={query.reload}
        />
        <Summary
          siteKey={site.siteKey}
          buffer={headed}
          choose={choose}
          choosingType={choosingType}
          setChoosingType={setChoosingType}
        />
        {choosingType && (
          <ViewAsForm
            key={site.siteKey}
            target={buffer.ref}
            onClose={() => {
              setChoosingType(false);
              query.reload();
            }}
          />
        )}
        {headed.notes.map(({ severity, text }, index) => (
          <Notice key={index} severity={severity}>
            {text}
          </Notice>
        ))}
        {buffer.leftOnDevice ? (
          <EmptyState title={`No values: ${LEFT_ON_DEVICE}`} icon="chip">
            The call is counted and matched. Its buffer stayed on the GPU.
          </EmptyState>
        ) : (
          <BufferTabs
            siteKey={site.siteKey}
            buffer={buffer}
            following={!choice.at}
            choose={choose}
            target={isOnTarget ? target : null}
          />
        )}
      </>
    );
  };

  return (
    <PaceContext.Provider value={pace}>
      <HistoryUnitContext.Provider value={unitOf(lastShown.current)}>
        {lastShown.current && (
          <SiteBar site={lastShown.current} choose={choose} here={choice.at && here} onFindNaN={findNaN} />
        )}
        {nanSearch > 0 && <FirstNaN key={nanSearch} onGo={goTo} onClose={() => setNanSearch(0)} />}
        <Loaded query={query}>
          {(site) =>
            site ? (
              body(site)
            ) : (
              <EmptyState title={running ? 'Waiting for the first message' : 'No buffers'} icon="table">
                {running
                  ? 'Buffers appear here as ranks send and receive them.'
                  : 'No rank of this job sent or received data.'}
              </EmptyState>
            )
          }
        </Loaded>
      </HistoryUnitContext.Provider>
    </PaceContext.Provider>
  );
}

function unitOf(site: ShownSite | null | undefined): HistoryUnit {
  return site?.variable ? 'stop' : site?.device ? 'snapshot' : 'call';
}

mountPanel(App, App);
