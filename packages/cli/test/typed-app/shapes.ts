export enum Size {
  Small = 's',
  Large = 'l',
}

export interface Window {
  /** When it opens. */
  from: Date;
  /** @minimum 1 */
  hours?: number;
}

export interface Tree<T> {
  value: T;
  children?: Tree<T>[];
}

export type Payment = { kind: 'card'; last4: string } | { kind: 'bank'; iban: string };

export interface Search {
  /** What to look for. */
  text: string;
  since?: Date;
  sizes?: Size[];
}
