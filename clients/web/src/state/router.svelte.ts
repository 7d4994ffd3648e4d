import { href, pathOf, withQuery } from '../address.ts';

interface Place {
  path: string;
  query: string;
  fragment: string;
}

function here(): Place {
  return { path: pathOf(location) ?? '/', query: location.search, fragment: location.hash.slice(1) };
}

class Router {
  place = $state.raw(here());

  constructor() {
    addEventListener('popstate', () => (this.place = here()));
    addEventListener('click', (event) => this.#follow(event));
  }

  go(path: string): void {
    history.pushState(null, '', href(path));
    this.place = here();
  }

  replace(path: string): void {
    history.replaceState(null, '', href(path));
    this.place = here();
  }

  /** Empty if the address does not have it. */
  param(name: string): string {
    return new URLSearchParams(this.place.query).get(name) ?? '';
  }

  /** It does not read `place`, so an effect that calls it is not run again by its own change. */
  setParam(name: string, value: string): void {
    const { path, query } = here();
    this.replace(withQuery(path, { ...Object.fromEntries(new URLSearchParams(query)), [name]: value || undefined }));
  }

  #follow(event: MouseEvent): void {
    const link = event.target instanceof Element ? event.target.closest('a') : null;
    const path = link && !link.target ? pathOf(link) : null;
    if (!link || path === null || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (link.href === location.href) this.replace(path + link.search);
    else this.go(path + link.search);
  }
}

export const router = new Router();
