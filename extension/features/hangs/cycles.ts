/** The vertices of the strongly connected components that have no outgoing edge. Linear, and without recursion. */
export function inSinkComponents<Vertex>(
  starts: Iterable<Vertex>,
  successorsOf: (vertex: Vertex) => readonly Vertex[],
): Set<Vertex> {
  interface Visit {
    readonly vertex: Vertex;
    readonly successors: readonly Vertex[];
    readonly order: number;
    lowest: number;
    next: number;
    component?: Visit;
  }
  const visits = new Map<Vertex, Visit>();
  const unplaced: Visit[] = [];
  const path: Visit[] = [];
  const enter = (vertex: Vertex): void => {
    const visit = {
      vertex,
      successors: successorsOf(vertex),
      order: visits.size,
      lowest: visits.size,
      next: 0,
    };
    visits.set(vertex, visit);
    unplaced.push(visit);
    path.push(visit);
  };
  const sinks = new Set<Vertex>();
  const close = (root: Visit): void => {
    const members = unplaced.splice(unplaced.lastIndexOf(root));
    for (const member of members) member.component = root;
    const staysInside = ({ successors }: Visit): boolean =>
      successors.every((successor) => visits.get(successor)?.component === root);
    if (members.every(staysInside)) for (const { vertex } of members) sinks.add(vertex);
  };

  for (const start of starts) {
    if (!visits.has(start)) enter(start);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const successor = visit.successors[visit.next];
      const seen = successor === undefined ? undefined : visits.get(successor);
      if (successor === undefined) {
        path.pop();
        if (visit.lowest === visit.order) close(visit);
      } else if (seen) {
        if (!seen.component) visit.lowest = Math.min(visit.lowest, seen.lowest);
        visit.next++;
      } else {
        enter(successor);
      }
    }
  }
  return sinks;
}
