import { z } from 'zod';
import { ASKS, hint, tool } from '../tool.ts';

export const notifyTool = tool({
  name: 'notify',
  description: "Send a short message to your user's phone and chat, when long work is done or needs them.",
  annotations: ASKS,
  input: { text: z.string(), session: z.string().optional().describe('What tapping it opens') },
  output: z.object({ sent: z.boolean(), hint }),
  async run(input, { call }) {
    const { devices, webhooks } = await call('notification.send', input);
    return devices + webhooks > 0
      ? { sent: true }
      : { sent: false, hint: 'Your user has not turned notifications on.' };
  },
});
