declare module "*.md" {
  const text: string;
  export default text;
}

declare module "*.bin" {
  /** Where the embedded file can be read. */
  const path: string;
  export default path;
}

declare module "*.sh" {
  const text: string;
  export default text;
}

declare module "*.txt" {
  const text: string;
  export default text;
}

declare module "*.css" {
  const text: string;
  export default text;
}
