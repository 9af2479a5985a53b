import { cookies } from "next/headers";
import { Suspense } from "react";

async function Late() {
  await new Promise((resolve) => setTimeout(resolve, 20));
  return <p>{`late for ${(await cookies()).get("name")?.value}`}</p>;
}

async function rename(form) {
  "use server";
  (await cookies()).set("name", form.get("name"));
}

export default async function Home() {
  return (
    <main>
      <h1>{`${process.env.GREETING}, ${(await cookies()).get("name")?.value ?? "stranger"}`}</h1>
      <Suspense fallback={<p>waiting</p>}><Late /></Suspense>
      <form action={rename}><input name="name" /></form>
    </main>
  );
}
