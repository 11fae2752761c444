// The parameters of MPI's calls that a compiler may let pass with the wrong type, or with a number in place of
// a constant.
import type { CallSite } from '../../../core/call-site';
import { callOf } from '../../../core/calls';

export type Element = 'int' | 'MPI_Aint' | 'MPI_Count' | 'MPI_Offset' | 'handle' | 'status' | 'byte';

/** The probe records how long a call's first and second arrays are: see native/probe/mpi/array_lengths.h. */
export type Arrays = 0 | 1;

export interface TypedParameter {
  readonly name: string;
  readonly element: Element;
  /** Null for a single value. */
  readonly arrays: Arrays | null;
  /** The element of the large-count form, where that differs. */
  readonly large?: Element;
  /** C converts it, or checks it. */
  readonly isFortranOnly?: true;
}

export interface EnvelopeParameter {
  readonly role: 'destination' | 'source' | 'target' | 'tag';
}

/** Null for one that is not checked. */
type Parameter = TypedParameter | EnvelopeParameter | null;

const skip = (count: number): null[] => Array<null>(count).fill(null);
const ints = (name: string, arrays: Arrays = 0): TypedParameter => ({ name, element: 'int', arrays });
const counts = (name: string, arrays: Arrays = 0): TypedParameter => ({
  ...ints(name, arrays),
  large: 'MPI_Count',
});
const displacements = (arrays: Arrays): TypedParameter => ({
  ...ints('displacements', arrays),
  large: 'MPI_Aint',
});
const addresses = (arrays: Arrays = 0): TypedParameter => ({
  name: 'displacements',
  element: 'MPI_Aint',
  arrays,
});
const datatypes = (arrays: Arrays = 0): TypedParameter => ({ name: 'datatypes', element: 'handle', arrays });
const result = (name: string, element: Element): TypedParameter => ({ name, element, arrays: null });
const value = (name: string, element: Element): TypedParameter => ({
  ...result(name, element),
  isFortranOnly: true,
});

const STATUS = value('status', 'status');
const STATUSES: TypedParameter = { name: 'statuses', element: 'status', arrays: 0 };
const REQUESTS: TypedParameter = { name: 'requests', element: 'handle', arrays: 0 };
const OFFSET = value('offset', 'MPI_Offset');
const LENGTHS = counts('block lengths');
const DESTINATION: EnvelopeParameter = { role: 'destination' };
const FROM: EnvelopeParameter[] = [{ role: 'source' }, { role: 'tag' }];
const TARGET: Parameter[] = [{ role: 'target' }, value('target displacement', 'MPI_Aint')];
const WINDOW_SIZE = value('size', 'MPI_Aint');
const BASE = value('base address', 'MPI_Aint');
const BOUNDS = [result('lower bound', 'MPI_Aint'), result('extent', 'MPI_Aint')];

const TABLE = new Map<string, readonly Parameter[]>();

function add(names: string, ...parameters: readonly (Parameter | readonly Parameter[])[]): void {
  for (const name of names.split(' ')) TABLE.set(`MPI_${name}`, parameters.flat());
}

/** With its nonblocking and persistent forms. */
function addCollective(name: string, ...parameters: readonly (Parameter | readonly Parameter[])[]): void {
  add(name, ...parameters);
  add(`I${name.toLowerCase()}`, ...parameters, null);
  add(`${name}_init`, ...parameters, skip(2));
}

add('Send Bsend Ssend Rsend', skip(3), DESTINATION, skip(2));
add('Isend Ibsend Issend Irsend Send_init Bsend_init Ssend_init Rsend_init', skip(3), DESTINATION, skip(3));
add('Recv', skip(3), FROM, null, STATUS);
add('Irecv Recv_init', skip(3), FROM, skip(2));
add('Sendrecv', skip(3), DESTINATION, skip(4), FROM, null, STATUS);
add('Sendrecv_replace', skip(3), DESTINATION, null, FROM, null, STATUS);
add('Probe', FROM, null, STATUS);
add('Iprobe Mprobe', FROM, skip(2), STATUS);
add('Improbe', FROM, skip(3), STATUS);
add('Mrecv', skip(4), STATUS);

add('Wait', null, STATUS);
add('Test Request_get_status', skip(2), STATUS);
add('Startall', null, REQUESTS);
add('Waitall', null, REQUESTS, STATUSES);
add('Testall', null, REQUESTS, null, STATUSES);
add('Waitany', null, REQUESTS, null, STATUS);
add('Testany', null, REQUESTS, skip(2), STATUS);
// These fill only as many statuses as requests complete.
add('Waitsome Testsome', null, REQUESTS, skip(3));

const SENT_PARTS = [null, counts('counts', 0), displacements(0), null];
const RECEIVED_PARTS = [null, counts('counts', 1), displacements(1), null];
addCollective('Gatherv', skip(3), RECEIVED_PARTS, skip(2));
addCollective('Scatterv', SENT_PARTS, skip(5));
addCollective('Reduce_scatter', skip(2), counts('counts'), skip(3));
for (const name of ['Allgatherv', 'Neighbor_allgatherv']) addCollective(name, skip(3), RECEIVED_PARTS, null);
for (const name of ['Alltoallv', 'Neighbor_alltoallv']) addCollective(name, SENT_PARTS, RECEIVED_PARTS, null);
for (const [name, starts] of [
  ['Alltoallw', displacements],
  ['Neighbor_alltoallw', addresses],
] as const) {
  const side = (arrays: Arrays): Parameter[] => [
    null,
    counts('counts', arrays),
    starts(arrays),
    datatypes(arrays),
  ];
  addCollective(name, side(0), side(1), null);
}

add('Type_indexed', null, LENGTHS, counts('displacements'), skip(2));
add('Type_create_indexed_block', skip(2), counts('displacements'), skip(2));
add('Type_create_hindexed', null, LENGTHS, addresses(), skip(2));
add('Type_create_hindexed_block', skip(2), addresses(), skip(2));
add('Type_create_struct', null, LENGTHS, addresses(), datatypes(), null);
add('Type_create_hvector', skip(2), value('stride', 'MPI_Aint'), skip(2));
add('Type_create_resized', null, value('lower bound', 'MPI_Aint'), value('extent', 'MPI_Aint'), null);
add('Type_create_subarray', null, counts('sizes'), counts('subsizes'), counts('starts'), skip(3));
add(
  'Type_create_darray',
  skip(3),
  counts('sizes'),
  ints('distributions'),
  ints('distribution arguments'),
  ints('process grid'),
  skip(3),
);
add('Get_address', null, result('address', 'MPI_Aint'));
add('Type_get_extent Type_get_true_extent', null, BOUNDS);
add('Type_size_x', null, result('size', 'MPI_Count'));
add('Get_elements_x', skip(2), result('count', 'MPI_Count'));
add('Alloc_mem', WINDOW_SIZE, null, BASE);

add('Group_incl Group_excl', skip(2), ints('ranks'), null);
add('Group_range_incl Group_range_excl', skip(2), ints('ranges'), null);
add('Group_translate_ranks', skip(2), ints('ranks'), null, ints('translated ranks'));
add('Dims_create', skip(2), ints('dimensions'));
add('Cart_create', skip(2), ints('dimensions'), ints('periods'), skip(2));
add('Cart_sub', null, ints('remaining dimensions'), null);
add('Cart_get', skip(2), ints('dimensions'), ints('periods'), ints('coordinates'));
add('Cart_rank', null, ints('coordinates'), null);
add('Cart_coords', skip(3), ints('coordinates'));
add('Graph_create', skip(2), ints('index'), ints('edges', 1), skip(2));
add(
  'Dist_graph_create',
  skip(2),
  ints('sources'),
  ints('degrees'),
  ints('destinations', 1),
  ints('weights', 1),
  skip(3),
);
add(
  'Dist_graph_create_adjacent',
  skip(2),
  ints('sources'),
  ints('weights'),
  null,
  ints('destinations', 1),
  ints('weights', 1),
  skip(3),
);

add('Win_create', { name: 'window', element: 'byte', arrays: 0 }, WINDOW_SIZE, skip(4));
add('Win_allocate Win_allocate_shared', WINDOW_SIZE, skip(3), BASE, null);
add('Win_attach', skip(2), WINDOW_SIZE);
add('Put Get', skip(3), TARGET, skip(3));
add('Rput Rget Accumulate', skip(3), TARGET, skip(4));
add('Raccumulate', skip(3), TARGET, skip(5));
add('Get_accumulate', skip(6), TARGET, skip(4));
add('Rget_accumulate', skip(6), TARGET, skip(5));
add('Fetch_and_op', skip(3), TARGET, skip(2));
add('Compare_and_swap', skip(4), TARGET, null);

add('File_set_view', null, value('displacement', 'MPI_Offset'), skip(4));
add('File_get_view', null, result('displacement', 'MPI_Offset'), skip(3));
add('File_set_size File_preallocate', null, value('size', 'MPI_Offset'));
add('File_get_size', null, result('size', 'MPI_Offset'));
add('File_seek File_seek_shared', null, OFFSET, null);
add('File_get_position File_get_position_shared', null, result('offset', 'MPI_Offset'));
add('File_get_byte_offset', null, OFFSET, result('displacement', 'MPI_Offset'));
add('File_get_type_extent', skip(2), result('extent', 'MPI_Aint'));
for (const verb of ['read', 'write']) {
  const named = (...endings: string[]): string => endings.map((ending) => `File_${verb}${ending}`).join(' ');
  add(named('', '_all', '_shared', '_ordered'), skip(4), STATUS);
  add(named('_at', '_at_all'), null, OFFSET, skip(3), STATUS);
  add(named('_at_all_begin'), null, OFFSET, skip(3));
  add(named('_all_end', '_at_all_end', '_ordered_end'), skip(2), STATUS);
  add(`File_i${verb}_at File_i${verb}_at_all`, null, OFFSET, skip(4));
}

/** All the parameters of a call's C form, or none. */
export function parametersOf(site: CallSite): readonly Parameter[] {
  const { standardName } = callOf(site);
  const parameters = TABLE.get(standardName) ?? [];
  if (`${standardName}_c` !== site.call) return parameters;
  return parameters.map((one) =>
    one && 'large' in one ? { ...one, element: one.large ?? one.element } : one,
  );
}
