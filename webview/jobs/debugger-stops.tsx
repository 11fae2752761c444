import type { VNode } from 'preact';
import type { StopCause } from '../../extension/core/debug-wording';
import { SourceLink } from '../shared/parts';
import { Notice } from '../shared/states';

/** The faults and data breakpoints at which the debugger holds ranks. */
export function DebuggerStops({ stops }: { stops: readonly StopCause[] }): VNode {
  return (
    <section class="section findings" aria-label="Stopped in the debugger">
      <h3 class="section-title">Stopped in the debugger</h3>
      {stops.map(({ description, isFault, places }) => (
        <Notice severity={isFault ? 'error' : 'info'}>
          <div>{description}</div>
          {places.map(({ ranks, location }) => (
            <div class="origin">
              <span class="muted">{ranks}</span>
              <SourceLink location={location} />
            </div>
          ))}
        </Notice>
      ))}
    </section>
  );
}
