import type { ClsStore } from 'nestjs-cls';

/** What nestjs-cls holds for each request. Every query of a shop's rows takes its tenant from here. */
export interface TenantStore extends ClsStore {
  tenant?: string;
}
