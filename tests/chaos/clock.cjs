// Preloaded into a relay or host. It shifts that process's wall clock by the milliseconds in ~/clock.
/* eslint-disable @typescript-eslint/no-require-imports */
const { readFileSync } = require('node:fs');

const file = `${process.env.HOME}/clock`;
let shift = 0;

function read() {
  try {
    shift = Number(readFileSync(file, 'utf8'));
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}
read();
setInterval(read, 100).unref();

const realNow = Date.now;
Date.now = () => realNow() + shift;
globalThis.Date = new Proxy(Date, {
  construct: (RealDate, args, target) => Reflect.construct(RealDate, args.length > 0 ? args : [Date.now()], target),
});
