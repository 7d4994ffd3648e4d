<script lang="ts">
  import type { Role } from '@ptyline/protocol';

  let { value = $bindable() }: { value: Role } = $props();
</script>

<label>
  Role
  <select bind:value>
    <option value="observer">Observer: watches sessions</option>
    <option value="operator">Operator: also starts and controls them</option>
    <option value="admin">Admin: also forces control, manages members</option>
  </select>
</label>
