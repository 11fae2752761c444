export { registerTimeline } from './register';
