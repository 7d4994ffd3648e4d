<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import type { Attachment } from '../session/attachment.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import DropZone from './DropZone.svelte';
  import { offerFiles, whyNoFiles } from './offer.ts';

  let { session, attachment }: { session: Session; attachment: Attachment } = $props();
  const relay = useRelay();
  const refusal = $derived(whyNoFiles(relay, attachment));
</script>

<DropZone
  text={refusal?.text ?? `Drop to upload to ${session.ssh?.name ?? session.host} and type the path`}
  refusing={refusal !== null}
  ondrop={(dropped) => notices.report(offerFiles(relay, attachment, { dropped }))}
/>
