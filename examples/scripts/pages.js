// Two pages of one site share an agent, and so an event loop. One opened with noopener does not.
import { open } from "weft:agents";

const shop = open("https://shop.example.com/");
const blog = open("https://blog.example.com/", { opener: shop });
const apart = open("https://blog.example.com/", { opener: shop, noopener: true });
console.log("key:", shop.key);
console.log("in the shop's agent:", { blog: blog.agent === shop.agent, noopener: apart.agent === shop.agent });

// So while the shop keeps its loop busy, the blog waits and the other page does not.
await Promise.all([shop, blog, apart].map((page) => page.run(() => {})));
shop.run(() => {
  for (const end = Date.now() + 500; Date.now() < end; );
});
blog.run(() => console.log("the blog ran once the shop was done"));
apart.run(() => console.log("the noopener page ran meanwhile"));
