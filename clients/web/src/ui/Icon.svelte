<script lang="ts" module>
  /** Strokes on a 16 by 16 grid. */
  const PATHS = {
    agent: 'M3 5.5h10v7.5H3zM8 5.5V2.5M6 9v.5M10 9v.5',
    audit: 'M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2',
    bell: 'M3 11.5c1-1 1.2-2.2 1.2-4.7a3.8 3.8 0 0 1 7.6 0c0 2.5.2 3.7 1.2 4.7zM6.7 13.8h2.6',
    chat: 'M2.5 3h11v8H7.5l-3 2.7V11h-2z',
    check: 'm3 8.5 3.2 3L13 4.5',
    close: 'm4 4 8 8M12 4l-8 8',
    columns: 'M2 3h12v10H2zM8 3v10',
    compose: 'm2.5 13.5.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3',
    copy: 'M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3',
    down: 'm4 6 4 4 4-4',
    download: 'M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10',
    enlarge: 'M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4',
    eye: 'M1.5 8C3 5 5.3 3.5 8 3.5S13 5 14.5 8C13 11 10.7 12.5 8 12.5S3 11 1.5 8zM8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4',
    file: 'M3.5 2H9l3.5 3.5V14h-9zM9 2v3.5h3.5',
    find: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
    folder: 'M2 3.5h4.2L7.7 5H14v8H2z',
    host: 'M2 3h12v4H2zM2 9h12v4H2zM4.5 5h.1M4.5 11h.1',
    key: 'M5 8a2.75 2.75 0 1 0 0 5.5A2.75 2.75 0 0 0 5 8M7 8.8 13 2.8M11 5l2 2',
    keyboard: 'M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5.5 9.5h5',
    left: 'm10 4-4 4 4 4',
    link: 'M6.5 9.5l3-3M7.3 4.5l1-1a3 3 0 0 1 4.2 4.2l-1 1M8.7 11.5l-1 1a3 3 0 0 1-4.2-4.2l1-1',
    list: 'M6 4h7.5M6 8h7.5M6 12h7.5M2.8 4h.1M2.8 8h.1M2.8 12h.1',
    more: 'M3 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1M8 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1M13 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1',
    notes: 'M7.5 2.5h-5v11h11v-5M6 10l.5-2.3L12 2.2 13.8 4 8.3 9.5z',
    pause: 'M5.5 3.5v9M10.5 3.5v9',
    person: 'M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M3 13.5c.3-2.3 2.2-3.5 5-3.5s4.7 1.2 5 3.5',
    play: 'M5 3.2v9.6L12.5 8z',
    plus: 'M8 3v10M3 8h10',
    recording: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M6.8 5.8v4.4L10.3 8z',
    redo: 'm10.5 3 3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
    refresh: 'M13.5 3v3h-3M13.2 6a5.5 5.5 0 1 0 .1 3.5',
    rewind: 'M2.5 3v3h3M2.8 6A5.5 5.5 0 1 1 2.7 9.5M8 5.3V8l2 1.3',
    right: 'm6 4 4 4-4 4',
    rows: 'M2 3h12v10H2zM2 8h12',
    sidebar: 'M2 3h12v10H2zM6 3v10',
    terminal: 'm3 4.5 3.5 3.5L3 11.5M8.5 11.5H13',
    undo: 'm5.5 3-3 3 3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
    up: 'm4 10 4-4 4 4',
    upload: 'M8 10.7v-8M4.8 5.7 8 2.5l3.2 3.2M3 13.5h10',
    users: 'M6 3a2.3 2.3 0 1 0 0 4.6A2.3 2.3 0 0 0 6 3M1.5 13.5c.3-2.3 2-3.5 4.5-3.5s4.2 1.2 4.5 3.5M11 3.3c2 .8 2 3.2 0 4M12.5 10.3c1.2.6 1.8 1.7 2 3.2',
    workspace: 'M2.5 2.5h4.3v4.3H2.5zM9.2 2.5h4.3v4.3H9.2zM2.5 9.2h4.3v4.3H2.5zM9.2 9.2h4.3v4.3H9.2z',
  };
  export type IconName = keyof typeof PATHS;
</script>

<script lang="ts">
  let { name, size = 16 }: { name: IconName; size?: number } = $props();
</script>

<svg viewBox="0 0 16 16" width={size} height={size} aria-hidden="true"><path d={PATHS[name]} /></svg>

<style>
  svg { flex: none; fill: none; stroke: currentColor; stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round; }
</style>
