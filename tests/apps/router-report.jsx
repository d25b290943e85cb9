export function Component() {
  return <h1>Quarterly report</h1>;
}
