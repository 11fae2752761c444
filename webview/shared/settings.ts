import { useLayoutEffect, useState } from 'preact/hooks';
import { post, settings } from './connection';

const listeners = new Set<(name: string) => void>();

/** State that outlasts the panel, its job and the window. All who use a `name` share its value, which must be JSON. */
export function useSetting<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [, setChanges] = useState(0);
  useLayoutEffect(() => {
    const listener = (changed: string): void => {
      if (changed === name) setChanges((changes) => changes + 1);
    };
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, [name]);
  const set = (value: Value): void => {
    settings.set(name, value);
    post({ type: 'setting', name, value });
    for (const listener of listeners) listener(name);
  };
  return [settings.has(name) ? (settings.get(name) as Value) : initial, set];
}
