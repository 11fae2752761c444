// What each wrapper in the probe's functions.def says of the calls that use it. A template is a function of its
// arguments. The fields are those of `Call` in extension/core/calls.ts, which also has their defaults.

const each = (names, meaning) => Object.fromEntries(names.split(' ').map((name) => [name, meaning]));
const adding = (fields) => (call) => ({ ...call, ...fields });
const NONBLOCKING = { form: 'nonblocking' };

const send = { family: 'send', buffers: { send: 0 } };
const receive = { family: 'receive', buffers: { receive: 0 } };

const ACCESS_BUFFERS = {
  kPut: { send: 0 },
  kGet: { receive: 0 },
  kAccumulate: { send: 0 },
  kGetAccumulate: { send: 0, receive: 3 },
  kFetchAndOp: { send: 0, receive: 1 },
  kCompareAndSwap: { send: 0, receive: 2 },
};

function fileAccess(direction) {
  return (form) => ({ family: 'file', fileAccess: direction, ...(form === 'kNonblocking' && NONBLOCKING) });
}

/** `receiveAt` is the position of the receive buffer. The send buffer is always first. */
function collective(operation, pattern, receiveAt, ...traits) {
  const flags = ['reduces', 'countsVary', 'sendsParts', 'receivesParts'];
  return (...settings) => ({
    family: 'collective',
    buffers: receiveAt === null ? {} : { send: 0, receive: receiveAt },
    collective: {
      operation,
      pattern,
      amongNeighbours: settings.includes('kNeighbours'),
      ...Object.fromEntries(flags.map((flag) => [flag, traits.includes(flag)])),
    },
  });
}

export const MPI_WRAPPERS = {
  // How a call starts its operation
  ...each('Blocking Receiving ByHand', (call) => call),
  Checked: (check, call) => call,
  Nonblocking: adding(NONBLOCKING),
  ...each('Persistent PersistentWithInfo', adding({ form: 'persistent' })),

  // Start and end
  Initializing: { family: 'init' },
  Finalizing: { family: 'finalize' },
  OpeningSession: { family: 'session-init' },
  ClosingSession: { family: 'session-finalize' },
  Abort: { family: 'abort' },

  // Point to point
  ...each('Send StreamSend', send),
  ...each('Receive StreamReceive MatchedReceive', receive),
  PartitionedSend: { ...send, isPartitioned: true },
  PartitionedReceive: { ...receive, isPartitioned: true },
  SendReceive: { family: 'sendrecv', buffers: { send: 0, receive: 5 } },
  SendReceiveReplace: { family: 'sendrecv', buffers: { send: 0, receive: 0 } },
  Buffered: adding({ sendMode: 'buffered' }),
  Synchronous: adding({ sendMode: 'synchronous' }),
  ...each('Probe Mprobe', { family: 'probe' }),
  ...each('Iprobe Improbe', { family: 'probe', ...NONBLOCKING }),

  // Requests
  ...each('Start ReadyingPartitions', { family: 'start', ...NONBLOCKING }),
  Startall: { family: 'start-all', ...NONBLOCKING },
  ...each('Wait Waitall', { family: 'wait' }),
  ...each('Waitany Waitsome', { family: 'wait', completesAny: true }),
  ...each('Test Testall RequestGetStatus RequestIsComplete Polled', { family: 'test', ...NONBLOCKING }),
  ...each('Testany Testsome', { family: 'test', completesAny: true, ...NONBLOCKING }),
  Cancel: { family: 'cancel' },
  ...each('MakingRequest StartingGeneralizedRequest', NONBLOCKING),

  // Collectives
  Barrier: collective('barrier', 'barrier', null),
  Broadcast: collective('bcast', 'one-to-all', 0),
  Gather: collective('gather', 'all-to-one', 3, 'receivesParts'),
  GatherV: collective('gatherv', 'all-to-one', 3, 'receivesParts', 'countsVary'),
  Scatter: collective('scatter', 'one-to-all', 3, 'sendsParts'),
  ScatterV: collective('scatterv', 'one-to-all', 4, 'sendsParts', 'countsVary'),
  AllGather: collective('allgather', 'all-to-all', 3, 'receivesParts'),
  AllGatherV: collective('allgatherv', 'all-to-all', 3, 'receivesParts', 'countsVary'),
  AllToAll: collective('alltoall', 'all-to-all', 3, 'sendsParts', 'receivesParts'),
  AllToAllV: collective('alltoallv', 'all-to-all', 4, 'sendsParts', 'receivesParts', 'countsVary'),
  AllToAllW: collective('alltoallw', 'all-to-all', 4, 'sendsParts', 'receivesParts', 'countsVary'),
  Reduce: collective('reduce', 'all-to-one', 1, 'reduces'),
  AllReduce: collective('allreduce', 'all-to-all', 1, 'reduces'),
  ReduceScatter: collective('reduce_scatter', 'all-to-all', 1, 'reduces', 'sendsParts', 'countsVary'),
  ReduceScatterBlock: collective('reduce_scatter_block', 'all-to-all', 1, 'reduces', 'sendsParts'),
  InclusiveScan: collective('scan', 'scan', 1, 'reduces'),
  ExclusiveScan: collective('exscan', 'scan', 1, 'reduces'),

  // Communicators
  CreatingCommunicator: (origin) => ({
    makesCommunicator: true,
    ...(origin === 'kPendingCopy' && NONBLOCKING),
    ...(origin === 'kBridge' && { waitsOutsideCommunicator: true }),
  }),
  CreatingAmongGroup: { makesCommunicator: true, amongGroup: true },
  Spawning: adding({ waitsOutsideCommunicator: true }),
  NeedingAllRanks: adding({ needsAllRanks: true }),

  // One-sided communication and files
  CreatingWindow: (sizeAt) => ({
    family: 'window',
    makesCommunicator: true,
    ...(sizeAt === '0' && { allocatesWindow: true }),
  }),
  FreeingWindow: { family: 'window', keepsWindow: true },
  SharingMemory: { sharesMemory: true },
  Synchronising: (kind) => ({
    family: 'window',
    synchronisation: kind
      .slice(1)
      .replace(/(All|Local)$/, '')
      .toLowerCase(),
    ...(/Fence|Post|Wait|Unlock/.test(kind) && { keepsWindow: true }),
  }),
  ...each('Accessing AccessingByRequest', (access) => ({
    family: access === 'kPut' || access === 'kAccumulate' ? 'put' : 'get',
    buffers: ACCESS_BUFFERS[access],
    ...(/Accumulate|AndOp/.test(access) && { accumulates: true }),
    ...NONBLOCKING,
  })),
  Reading: fileAccess('read'),
  Writing: fileAccess('write'),
  EndingRead: fileAccess('read'),
  EndingWrite: fileAccess('write'),
  OpeningFile: { family: 'file', makesCommunicator: true },
  AskingFile: { family: 'file', isQuery: true },
  ...each('ClosingFile UsingFile UsingFileCollectively SettingView', { family: 'file' }),

  // Calls that the probe only checks
  ...each('Local MakingGroup FreeingGroup', {}),

  // Calls that the host only counts
  Query: { isQuery: true },
  ...each('Counted SyncingMemory Enqueuing RequestFree FreeingCommunicator NamingCommunicator', {}),
  ...each('AttachingMemory DetachingMemory', {}),
  ...each('CreatingDatatype CommittingDatatype FreeingDatatype NamingDatatype', {}),
  ...each('CreatingKeyval CreatingErrorHandler TakingCallbacks CreatingOperator FreeingOperator', {}),
};

export const OPENCL_ROLES = {
  Query: adding({ isQuery: true }),
  ...each('Builds Links', { family: 'build' }),

  ...each('Creates Lists MakesQueue MakesQueueWithProperties MakesUserEvent', { family: 'create' }),
  ...each('TakesSource FindsKernel ClonesKernel DividesBuffer AllocatesSvm', { family: 'create' }),
  FillsNewBuffer: { family: 'create', buffers: { send: 3 } },
  FillsNewBufferWithProperties: { family: 'create', buffers: { send: 4 } },

  ...each('Launches LaunchesTask', { family: 'enqueue', isProfiled: true }),
  MovesBuffer: (direction) => ({
    family: 'enqueue',
    isProfiled: true,
    buffers: direction === 'kSend' ? { send: 5 } : { receive: 5 },
  }),
  ...each('Enqueues MovesRectangle MovesImage CopiesBuffer CopiesSvm FillsBuffer', { family: 'enqueue' }),
  ...each('Maps MapsMemory RunsOnHost FreesSvmLater', { family: 'enqueue' }),

  // Calls that the host only counts
  ...each('Counted Retains Releases FreesSvm Finishes WaitsForEvents SetsUserEvent CallsBack', {}),
  ...each('SetsArgument SetsSvmArgument TellsBuildStatus FindsExtension', {}),
};
