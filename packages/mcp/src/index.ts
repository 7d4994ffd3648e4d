export { guide, skill } from './guide.ts';
export { createHttpHandler, type HttpHandler } from './http.ts';
export { serveOnStdio } from './stdio.ts';
export type { Call } from './tool.ts';
