// A shop's GraphQL endpoint: each request is parsed, validated against the schema and executed.
import { buildSchema, graphql } from "graphql";

const schema = buildSchema(`
  enum Order { NAME PRICE }
  interface Named { id: ID! name: String! }
  type Maker implements Named { id: ID! name: String! country: String }
  type Review { stars: Int! text: String }
  type Product implements Named { id: ID! name: String! price: Float! tags: [String!]! maker: Maker! reviews(least: Int = 1): [Review!]! }
  type Query { products(first: Int! order: Order = NAME): [Product!]! product(id: ID!): Product }
`);

const makers = ["Süd", "Nord", "東"].map((name, id) => ({ id, name, country: id ? "NO" : null }));
const products = Array.from({ length: 100 }, (_, id) => ({
  id,
  name: `Tea ${(id * 37) % 100}`,
  price: ((id * 53) % 400) / 8,
  tags: ["leaf", id % 2 ? "green" : "black"],
  maker: async () => makers[id % 3],
  reviews: ({ least }) => [1, 3, 5].filter((stars) => stars >= least).map((stars) => ({ stars, text: "*".repeat(stars) })),
}));
const orders = { NAME: (a, b) => (a.name < b.name ? -1 : 1), PRICE: (a, b) => a.price - b.price };
const rootValue = {
  products: ({ first, order }) => products.toSorted(orders[order]).slice(0, first),
  product: ({ id }) => products[id],
};

export default {
  async fetch(request) {
    const { query, variables } = await request.json();
    const result = await graphql({ schema, rootValue, source: query, variableValues: variables });
    return Response.json(result, { status: result.data ? 200 : 400 });
  },
};
