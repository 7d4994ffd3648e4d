<script lang="ts"></script>

<span aria-hidden="true"></span>

<style>
  span { display: block; flex: none; width: 14px; height: 14px; border: 2px solid; border-right-color: transparent; border-radius: 50%; opacity: 0.7; animation: spin 0.9s linear infinite; }
  @keyframes spin {
    to { rotate: 1turn; }
  }
  @media (prefers-reduced-motion: reduce) {
    span { animation: none; }
  }
</style>
