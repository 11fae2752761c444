/** Cycles that share no vertex, from one pass over the graph. There is at least one if the graph has any. */
export function disjointCycles<Vertex>(
  roots: Iterable<Vertex>,
  successorsOf: (vertex: Vertex) => Vertex[],
): Vertex[][] {
  const cycles: Vertex[][] = [];
  const visited = new Set<Vertex>();
  const depths = new Map<Vertex, number>();
  const path: { vertex: Vertex; next: Vertex[] }[] = [];
  const enter = (vertex: Vertex): void => {
    if (visited.has(vertex)) return;
    visited.add(vertex);
    depths.set(vertex, path.length);
    path.push({ vertex, next: successorsOf(vertex) });
  };
  const leave = (depth: number): Vertex[] => {
    const left = path.splice(depth).map(({ vertex }) => vertex);
    for (const vertex of left) depths.delete(vertex);
    return left;
  };
  for (const root of roots) {
    enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const successor = top.next.pop();
      const depth = successor === undefined ? undefined : depths.get(successor);
      if (successor === undefined) leave(path.length - 1);
      else if (depth === undefined) enter(successor);
      else cycles.push(leave(depth));
    }
  }
  return cycles;
}
