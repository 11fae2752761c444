import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatAge } from '../../extension/core/age';
import type { Picture } from '../../extension/features/opencl/picture';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';

export function ImageTab({ process, image }: { process: number; image: number }): VNode {
  const [position, setPosition] = useState<number | null>(null);
  return (
    <Loaded query={useRequest('image', { process, image, position })}>
      {({ title, notes, count, snapshot }) => (
        <div class="section">
          <h3>{title}</h3>
          {notes.map((note) => (
            <Notice key={note} severity="warning">
              {note}
            </Notice>
          ))}
          {snapshot ? (
            <>
              <div class="pager">
                <IconButton
                  icon="chevron-left"
                  label="Previous snapshot"
                  disabled={snapshot.position === 0}
                  onClick={() => setPosition(snapshot.position - 1)}
                />
                <IconButton
                  icon="chevron-right"
                  label="Next snapshot"
                  disabled={snapshot.position + 1 >= count}
                  onClick={() => setPosition(snapshot.position + 2 >= count ? null : snapshot.position + 1)}
                />
                <span role="status">
                  Snapshot {snapshot.position + 1} of {count}, {snapshot.occasion}
                </span>
                {snapshot.age !== undefined && <span class="badge">{formatAge(snapshot.age)}</span>}
              </div>
              <Drawing picture={snapshot.picture} label={title} />
            </>
          ) : (
            <EmptyState title="No snapshot yet" icon="watch">
              It is taken at the program's next launch or transfer.
            </EmptyState>
          )}
        </div>
      )}
    </Loaded>
  );
}

function Drawing({ picture, label }: { picture: Picture; label: string }): VNode {
  const { width, height, rgba, range, step } = picture;
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (height > 0)
      canvas.current
        ?.getContext('2d')
        ?.putImageData(new ImageData(Uint8ClampedArray.from(rgba), width), 0, 0);
  }, [picture]);
  return (
    <>
      <canvas ref={canvas} class="picture" width={width} height={height} role="img" aria-label={label} />
      <div class="muted">
        Black is {range[0]} and full colour {range[1]}. Alpha is not drawn.
        {step > 1 && ` One pixel in ${step} is shown, each way.`}
      </div>
    </>
  );
}
