// Modules that tools/bundle.mjs provides.

/** The default export of each module in the folder src/NAME, by file name. */
declare module "every:*" {
  const modules: unknown[];
  export default modules;
}

declare module "*.css";
