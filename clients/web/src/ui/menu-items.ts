export interface MenuItem {
  label: string;
  run: () => void;
  keys?: string;
  danger?: boolean;
}

export const when = (condition: unknown, ...items: MenuItem[]): MenuItem[] => (condition ? items : []);
