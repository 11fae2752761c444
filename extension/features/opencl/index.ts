export type { Execution } from './activity';
export { OPENCL_CHECKS } from './checks';
export { type OpenClProcess, openClProcessesOf } from './processes';
