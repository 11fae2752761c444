export { registerQueues } from './queues';
export { registerStacks } from './stacks';
