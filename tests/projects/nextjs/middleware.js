import { NextResponse } from "next/server";

export const config = { matcher: "/private" };
export const middleware = (request) => NextResponse.redirect(new URL("/about", request.url));
