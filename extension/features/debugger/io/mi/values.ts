export type MiValue = string | MiTuple | readonly MiValue[];
export interface MiTuple {
  readonly [name: string]: MiValue | undefined;
}

/** Empty if gdb left it out. */
export function text(parent: MiTuple, name: string): string {
  const value = parent[name];
  return typeof value === 'string' ? value : '';
}

export function tuple(parent: MiTuple, name: string): MiTuple {
  const value = parent[name];
  return isTuple(value) ? value : {};
}

export function tuples(parent: MiTuple, name: string): MiTuple[] {
  return list(parent, name).filter(isTuple);
}

export function texts(parent: MiTuple, name: string): string[] {
  return list(parent, name).filter((item) => typeof item === 'string');
}

function list(parent: MiTuple, name: string): readonly MiValue[] {
  const value = parent[name];
  return Array.isArray(value) ? (value as readonly MiValue[]) : [];
}

function isTuple(value: MiValue | undefined): value is MiTuple {
  return typeof value === 'object' && !Array.isArray(value);
}
