import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { RowTarget } from '../../extension/features/buffers/shown';
import { Link } from '../shared/parts';
import { Notice } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';

/** Says where the job's first NaN is, and goes there as soon as it is known. */
export function FirstNaN({
  onGo,
  onClose,
}: {
  onGo: (target: RowTarget) => void;
  onClose: () => void;
}): VNode {
  const { data, error } = useRequest('firstNaN', undefined);
  const last = data?.headlines.at(-1)?.target;
  useLayoutEffect(() => {
    if (last) onGo(last);
  }, [last?.at.process, last?.at.id]);
  return (
    <section class="first-nan" aria-label="First NaN">
      <Notice severity={error === undefined ? 'info' : 'error'}>
        {error ?? (!data && 'Searching…')}
        {data?.headlines.map(({ text, target }) => (
          <div key={text}>
            {text} {target && <Link onClick={() => onGo({ ...target })}>Show</Link>}
          </div>
        ))}
        {data?.notes.map((note) => (
          <div key={note} class="muted">
            {note}
          </div>
        ))}
      </Notice>
      <IconButton icon="close" label="Close the search for NaN" onClick={onClose} />
    </section>
  );
}
