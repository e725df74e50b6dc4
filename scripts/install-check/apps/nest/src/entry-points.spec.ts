// The install check writes entry-points.ts.
it('loads every entry point', () => void jest.requireActual('./entry-points'));
