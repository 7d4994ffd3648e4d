import {
  BODY_LIMIT,
  concatBytes,
  farEnd,
  packParcel,
  PtylineError,
  TRANSFER,
  TRANSFER_STEPS,
  transferEnded,
  unpackParcel,
  validate,
  type ErrorBody,
  type Output,
  type TransferSink,
  type TransferSource,
} from '@ptyline/protocol';
import { bearer } from './http-socket.ts';
import { causeOf, unreachable } from './http.ts';

/** Milliseconds of silence that end a step. The relay is never silent for long, but a step has to reach it first. */
const SILENCE = { step: 45_000, giveUp: 3000 };

/** Makes a POST, gives each chunk of the answer to `heard`, and then resolves with its status. */
export type Exchange = (
  address: string,
  request: { headers: Record<string, string>; body: Uint8Array[]; signal: AbortSignal },
  heard: (chunk: Uint8Array) => void,
) => Promise<number>;

const byFetch: Exchange = async (address, { body, ...request }, heard) => {
  const whole = concatBytes(body) as Uint8Array<ArrayBuffer>;
  const response = await fetch(address, { ...request, method: 'POST', redirect: 'error', body: whole });
  const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  for (let part; (part = await reader?.read()) && !part.done;) heard(part.value);
  return response.status;
};

/** The end of a transfer that a relay has opened. Each step is a request of its own, so that any proxy passes it. */
export function endAt(
  url: string,
  opened: Output<'transfer.upload'>,
  exchange = byFetch,
): TransferSource & TransferSink {
  const requests = new Set<AbortController>();
  let [seq, ended] = [0, false];

  async function post(head: object, bytes: Uint8Array[] = [], silence = SILENCE.step) {
    const request = new AbortController();
    const wait = () => setTimeout(() => request.abort(new Error('the connection went silent')), silence);
    let timer = wait();
    let status: number;
    const chunks: Uint8Array[] = [];
    requests.add(request);
    try {
      const headers = { 'content-type': 'application/octet-stream', ...bearer(opened.ticket) };
      const init = { headers, body: packParcel(head, bytes), signal: request.signal };
      status = await exchange(`${url}/api/v1/transfers/${opened.transfer}`, init, (chunk) => {
        chunks.push(chunk);
        clearTimeout(timer);
        timer = wait();
      });
    } catch (error) {
      throw unreachable(url, causeOf(error));
    } finally {
      clearTimeout(timer);
      requests.delete(request);
    }
    const parcel = unpackParcel(chunks);
    const error = parcel?.head.error as ErrorBody | undefined;
    if (error?.code) throw PtylineError.from(error);
    if (parcel && status === 200) return parcel;
    if (status !== 413) throw unreachable(url, `it answered HTTP ${status}, and not as a relay would`);
    const advice = 'Raise its limit to 1 MB. In nginx that is client_max_body_size.';
    throw new PtylineError('too_large', `A proxy before ${url} refuses even a small upload. ${advice}`, BODY_LIMIT);
  }

  const keeping = setInterval(() => void post({ step: 'wait' }).catch(() => undefined), TRANSFER.idle / 4);
  return farEnd(opened.path, async (step, input, bytes) => {
    if (ended) throw transferEnded();
    if (step !== 'end') {
      const answer = await post({ ...input, step, seq: seq++ }, bytes);
      return { ...validate(TRANSFER_STEPS[step].output, answer.head), bytes: answer.bytes };
    }
    ended = true;
    clearInterval(keeping);
    for (const request of requests) request.abort();
    const done = 'how' in input && input.how === 'done';
    return post({ ...input, step }, [], done ? SILENCE.step : SILENCE.giveUp);
  });
}
