import { Column, Entity, PrimaryColumn } from 'typeorm';

export type Role = 'viewer' | 'support' | 'manager';

@Entity('users')
export class User {
  @PrimaryColumn() id!: string;
  @Column() tenant!: string;
  @Column('simple-array') roles!: Role[];
  @Column({ default: true }) active!: boolean;

  hasRole(role: Role): boolean {
    return this.roles.includes(role);
  }
}
