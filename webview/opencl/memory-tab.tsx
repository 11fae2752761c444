import type { VNode } from 'preact';
import { formatBytes } from '../../extension/core/wording';
import type { MemoryUse } from '../../extension/features/opencl/protocol';
import { Plot } from '../shared/plot';
import { useRankRange } from '../shared/ranks';
import { Loaded } from '../shared/states';
import { seriesColor } from '../shared/theme';
import { useRequest } from './api';

const UNITS = ['B', 'KiB', 'MiB', 'GiB'];

export function MemoryTab(): VNode {
  return (
    <Loaded query={useRequest('memory', undefined)}>
      {({ seconds, ranks, highest }) => {
        const power = Math.min(
          UNITS.length - 1,
          Math.floor(Math.log2(Math.max(1, highest[0]?.peak ?? 1)) / 10),
        );
        const series = highest.map(({ rank, label, values }, index) => ({
          label: `Rank ${label}`,
          color: seriesColor(label === `${rank}` ? rank : index),
          values: values.map((bytes) => bytes / 1024 ** power),
        }));
        return (
          <div class="section">
            <h3 class="section-title">Device memory in use</h3>
            <div class="muted">
              In {UNITS[power]}
              {highest.length < ranks.length && `, on the ${highest.length} ranks with the highest peak`}
            </div>
            <Plot label="Device memory in use" x={seconds} xLabel="Seconds" series={series} />
            <MemoryTable ranks={ranks} />
          </div>
        );
      }}
    </Loaded>
  );
}

function MemoryTable({ ranks }: { ranks: readonly MemoryUse[] }): VNode {
  const { shown, chooser } = useRankRange(ranks);
  return (
    <>
      {chooser}
      <table class="table" aria-label="Memory by rank">
        <thead>
          <tr>
            <th scope="col">Rank</th>
            <th scope="col" class="number">
              In use
            </th>
            <th scope="col" class="number">
              Peak
            </th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ label, bytes, peak }, index) => (
            <tr key={index}>
              <td>{label}</td>
              <td class="number">{formatBytes(bytes)}</td>
              <td class="number">{formatBytes(peak)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
