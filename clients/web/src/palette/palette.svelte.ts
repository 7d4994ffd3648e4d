import type { Session } from '@ptyline/protocol';
import { untrack } from 'svelte';
import type { Choice } from './choices.ts';

/** What a part of the page adds to the palette while it shows. */
interface Offer {
  actions: () => Choice[];
  /** True if it has shown the session, which then needs no page of its own. */
  open?: (session: Session) => boolean;
}

class Palette {
  showing = $state<'commands' | 'shortcuts' | 'start' | null>(null);
  offers = $state.raw<Offer[]>([]);

  /** It gives the way to withdraw the offer, so it can be an effect. */
  offer(offer: Offer): () => void {
    untrack(() => (this.offers = [...this.offers, offer]));
    return () => (this.offers = this.offers.filter((other) => other !== offer));
  }
}

export const palette = new Palette();
