// The pinned packages are not checked.
declare module "unenv/*";
declare module "readable-stream";
declare module "readable-stream/*";
