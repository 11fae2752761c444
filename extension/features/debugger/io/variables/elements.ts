/**
 * An array whose elements are evaluated by subscript, so that gdb needs no variable object for each of
 * millions.
 */
export interface Elements {
  readonly length: number;
  /** `[5]`, or `(2,3)`. */
  subscript(index: number): string;
}

/** A Fortran array's bounds, which gdb shows as `real(kind=8), allocatable (-1:2,10)`. */
const FORTRAN_BOUNDS = / \(((?:-?\d+:)?-?\d+(?:,(?:-?\d+:)?-?\d+)*)\)$/;
/** Containers for which libstdc++'s printers give gdb an `operator[]` that runs no code in the rank. */
const INDEXED_CONTAINER = /^std::(?:vector of length|deque with) (\d+)/;

export function elementsOf(type: string, value: string, isFortran: boolean): Elements | undefined {
  const bounds = isFortran ? FORTRAN_BOUNDS.exec(type)?.[1] : undefined;
  if (bounds && !type.startsWith('PTR TO')) return fortranElements(bounds);
  const length = (/^\[(\d+)\]$/.exec(value) ?? INDEXED_CONTAINER.exec(value))?.[1];
  return length && !isFortran ? { length: Number(length), subscript: (index) => `[${index}]` } : undefined;
}

/** Elements in memory order: the first subscript varies fastest. */
function fortranElements(bounds: string): Elements {
  const dimensions = bounds.split(',').map((range) => {
    const [high = 0, low = 1] = range.split(':').map(Number).reverse();
    return { low, extent: Math.max(0, high - low + 1) };
  });
  return {
    length: dimensions.reduce((product, { extent }) => product * extent, 1),
    subscript(index) {
      const subscripts = dimensions.map(({ low, extent }) => {
        const subscript = low + (index % extent);
        index = Math.floor(index / extent);
        return subscript;
      });
      return `(${subscripts.join()})`;
    },
  };
}
