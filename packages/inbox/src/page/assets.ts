export const ASSETS: Readonly<Record<string, { type: string; body: string }>> = {};
