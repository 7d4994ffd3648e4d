<script lang="ts">
  import type { MarkedToken, Token } from 'marked';
  import type { Snippet } from 'svelte';
  import CodeBlock from './CodeBlock.svelte';
  import { blocksOf, codeOf, legible, proseOf, targetOf, type Code } from './markdown.ts';

  /** Deeper than this, what is nested shows as it was written. */
  const DEEPEST = 16;

  /** Markdown that nobody vouches for: it makes no HTML and fetches nothing. `actions` go on each block of code. */
  let { text, growing = false, actions }: { text: string; growing?: boolean; actions?: Snippet<[Code]> } = $props();
  let last: MarkedToken[] = [];
  const blocks = $derived.by(() => (last = blocksOf(text, growing, last)));
</script>

{#snippet all(tokens: Token[], depth: number)}
  {#each tokens as token, index (index)}{@render one(token as MarkedToken, depth + 1)}{/each}
{/snippet}

{#snippet one(token: MarkedToken, depth: number)}
  {#if depth > DEEPEST}{legible(token.raw)}
  {:else if token.type === 'text'}{#if token.tokens}{@render all(token.tokens, depth)}{:else}{proseOf(token.text)}{/if}
  {:else if token.type === 'paragraph'}<p>{@render all(token.tokens, depth)}</p>
  {:else if token.type === 'heading'}<h3>{@render all(token.tokens, depth)}</h3>
  {:else if token.type === 'code'}<CodeBlock code={codeOf(token)} {actions} />
  {:else if token.type === 'codespan'}<code>{legible(token.text)}</code>
  {:else if token.type === 'strong'}<strong>{@render all(token.tokens, depth)}</strong>
  {:else if token.type === 'em'}<em>{@render all(token.tokens, depth)}</em>
  {:else if token.type === 'del'}<del>{@render all(token.tokens, depth)}</del>
  {:else if token.type === 'blockquote'}<blockquote>{@render all(token.tokens, depth)}</blockquote>
  {:else if token.type === 'list'}
    <svelte:element this={token.ordered ? 'ol' : 'ul'} start={token.start === '' ? undefined : token.start}>
      {#each token.items as item, index (index)}<li>{@render all(item.tokens, depth)}</li>{/each}
    </svelte:element>
  {:else if token.type === 'table'}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="card" role="group" aria-label="Table" tabindex="0">
      <table>
        <thead><tr>{#each token.header as cell, index (index)}<th style:text-align={cell.align}>{@render all(cell.tokens, depth)}</th>{/each}</tr></thead>
        <tbody>
          {#each token.rows as row, line (line)}<tr>{#each row as cell, index (index)}<td style:text-align={cell.align}>{@render all(cell.tokens, depth)}</td>{/each}</tr>{/each}
        </tbody>
      </table>
    </div>
  {:else if token.type === 'link' || token.type === 'image'}
    {const target = $derived(targetOf(token))}
    {#if target}
      <a href={target.href} title={target.href} target="_blank" rel="noopener noreferrer">{#if token.type === 'image'}Image: {legible(token.text)}{:else}{@render all(token.tokens, depth)}{/if}{#if target.host}<span class="muted">&nbsp;({target.host})</span>{/if}</a>
    {:else}{legible(token.raw)}{/if}
  {:else if token.type === 'checkbox'}{token.checked ? '☑ ' : '☐ '}
  {:else if token.type === 'escape'}{token.text}
  {:else if token.type === 'br'}<br />
  {:else if token.type === 'hr'}<hr />
  {/if}
{/snippet}

<div class="markdown">{@render all(blocks, 0)}</div>

<style>
  .markdown, blockquote { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px; }
  /* Stacked accents must not draw over what is around it. */
  .markdown { margin: -3px; padding: 3px; overflow: clip; line-height: 1.5; overflow-wrap: anywhere; }
  h3 { margin-top: 4px; }
  code { padding: 1px 4px; border-radius: 4px; background: var(--hover); white-space: pre-wrap; }
  a { color: var(--accent); text-decoration: underline; text-underline-offset: 3px; }
  blockquote { margin: 0; padding-left: 12px; border-left: 2px solid var(--border-strong); color: var(--muted); }
  .markdown :global(:is(ol, ul)) { margin: 0; padding-left: 24px; list-style: revert; }
  li + li, li > :global(:is(p, div, blockquote):not(:first-child)), li > :global(div) { margin-top: 4px; }
  hr { width: 100%; margin: 2px 0; border: 0; border-top: 1px solid var(--border); }
  table { min-width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: normal; }
  th, td { padding: 5px 10px; text-align: left; vertical-align: top; }
  th { background: var(--panel); font-weight: 600; }
  td { border-top: 1px solid var(--border); }
</style>
