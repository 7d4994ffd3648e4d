<script lang="ts">
  import logo from './logo.svg';
</script>

<span class="row"><img src={logo} alt="" width="22" height="22" />ptyline</span>

<style>
  span { font: 700 15px var(--mono); }
</style>
