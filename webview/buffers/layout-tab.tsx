import type { VNode } from 'preact';
import { formatCount } from '../../extension/core/wording';
import type { Segment } from '../../extension/features/buffers/byte-map';
import type { ShownLayout, TableRef } from '../../extension/features/buffers/shown';
import { Loaded } from '../shared/states';
import { seriesColor } from '../shared/theme';
import { useAnswer } from './api';

export function LayoutTab({ target }: { target: TableRef }): VNode {
  return (
    <Loaded query={useAnswer('layouts', target)}>
      {({ layouts, note }) => (
        <div class="scroll section">
          <Strips layouts={layouts} />
          <div class="layouts">
            {layouts.map((layout) => (
              <Details key={layout.title} layout={layout} />
            ))}
          </div>
          {note && <p class="muted">{note}</p>}
        </div>
      )}
    </Loaded>
  );
}

/**
 * Draws the layouts one above the other at the same scale, so that a differing field or extent stands out.
 */
function Strips({ layouts }: { layouts: readonly ShownLayout[] }): VNode {
  const spans = layouts.map(({ map: { lowerBound, extent, segments }, shift }) => {
    const ends = [
      lowerBound,
      lowerBound + extent,
      ...segments.flatMap(({ offset, size }) => [offset, offset + size]),
    ];
    const start = Math.min(...ends) - (Math.min(...ends) === 0 ? shift : 0);
    return { start, length: Math.max(...ends) - start };
  });
  const longest = Math.max(1, ...spans.map(({ length }) => length));
  return (
    <>
      {layouts.map(({ title, map }, index) => {
        const box = (offset: number, size: number): Record<string, string> => ({
          left: `${(100 * (offset - (spans[index]?.start ?? 0))) / longest}%`,
          width: `${(100 * size) / longest}%`,
        });
        return (
          <div key={title} class="strip-row" role="img" aria-label={`Byte map: ${title}`}>
            <h3 class="muted">{title}</h3>
            <div class="strip">
              {withColors(map.segments).map(({ path, type, offset, size, color }, position) => (
                <span
                  key={position}
                  class={path === null ? 'segment padding' : 'segment'}
                  style={{ ...box(offset, size), '--field': color }}
                  title={`${path === null ? 'Hole' : `${type} ${path}`}: ${size} bytes at ${offset}`}
                >
                  {path === '' ? type : path}
                </span>
              ))}
              <span
                class="extent"
                style={box(Math.min(map.lowerBound, map.lowerBound + map.extent), Math.abs(map.extent))}
              >
                extent {formatCount(map.extent)}
              </span>
            </div>
          </div>
        );
      })}
    </>
  );
}

function Details({ layout: { title, map, declaration } }: { layout: ShownLayout }): VNode {
  const bounds = [`size ${formatCount(map.size)}`, `extent ${formatCount(map.extent)}`];
  if (map.lowerBound !== 0) bounds.push(`lower bound ${formatCount(map.lowerBound)}`);
  return (
    <section aria-label={title}>
      <h3 class="muted">{title}</h3>
      <h2>{map.type}</h2>
      <div class="muted">{bounds.join(' · ')}</div>
      <table class="table">
        <thead>
          <tr>
            <th scope="col" class="number">
              Offset
            </th>
            <th scope="col" class="number">
              Bytes
            </th>
            <th scope="col">Field</th>
            <th scope="col">Type</th>
          </tr>
        </thead>
        <tbody>
          {withColors(map.segments).map(({ path, type, offset, size, color }, position) => (
            <tr key={position} class={path === null ? 'muted' : undefined}>
              <td class="number">{offset}</td>
              <td class="number">{size}</td>
              <td>
                <span class={path === null ? 'swatch padding' : 'swatch'} style={{ '--field': color }} />{' '}
                {path === '' ? 'value' : (path ?? 'hole')}
              </td>
              <td class="muted">{type}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {map.cut && <p class="muted">Only the first {map.segments.length} fields are shown.</p>}
      {declaration && <pre class="mono">{declaration}</pre>}
    </section>
  );
}

function withColors(segments: readonly Segment[]): (Segment & { color: string })[] {
  let fields = 0;
  return segments.map((segment) => ({
    ...segment,
    color: segment.path === null ? 'transparent' : `var(${seriesColor(fields++)})`,
  }));
}
