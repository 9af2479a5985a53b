import { createSchema, createYoga } from "graphql-yoga";
import postgres from "postgres";

const typeDefs = `
  type Book { id: Int, title: String }
  type Query { books: [Book] }
  type Mutation { add(title: String!): Book }
  type Subscription { count(to: Int!): Int }
`;

const resolvers = {
  Query: { books: (_, __, { sql }) => sql`select * from books order by id` },
  Mutation: { add: (_, { title }, { sql }) => sql.begin(async (tx) => (await tx`insert into books ${tx({ title })} returning *`)[0]) },
  Subscription: {
    count: {
      async *subscribe(_, { to }, { sql }) {
        for await (const [row] of sql`select generate_series(1, ${to}::int) as count`.cursor()) yield row;
      },
    },
  },
};

let yoga;

export default {
  fetch(request, env) {
    yoga ??= createYoga({ schema: createSchema({ typeDefs, resolvers }) });
    return yoga.fetch(request, { sql: postgres(env.DATABASE_URL) });
  },
};
