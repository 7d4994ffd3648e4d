import type { Client } from '@ptyline/client';
import { rememberProxy } from '@ptyline/client/network';
import { connectLocal, using } from './connect.ts';
import type { Invocation } from './invocation.ts';
import { chooseRelay } from './login.ts';

/** Makes this machine a host of the relay that `relay` is connected to. */
export async function enrolHere(
  invocation: Invocation,
  relay: Client,
  name: string,
): Promise<{ hostId: string; name: string }> {
  const { code, url } = await relay.call('host.enroll', { name });
  const address = chooseRelay(invocation)?.url ?? url;
  // The host may be running already, in another environment.
  rememberProxy(address, invocation);
  return using(connectLocal(invocation), (host) => host.call('host.join', { code, url: address }));
}
