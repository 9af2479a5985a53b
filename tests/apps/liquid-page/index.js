// A shop's page from Liquid templates, with a layout, a partial, loops and filters.
import { Liquid } from "liquidjs";

const liquid = new Liquid({
  cache: true,
  outputEscape: "escape",
  templates: {
    layout: "<!doctype html><title>{{ title | capitalize }}</title><main>{% block body %}{% endblock %}</main>",
    card: `<li class="{% if item.stock > 0 %}ready{% else %}gone{% endif %}">{{ item.name | truncate: 14 }}:
      {{ item.price | times: 1.25 | round: 2 }} {% for tag in item.tags %}#{{ tag | upcase }}{% unless forloop.last %}, {% endunless %}{% endfor %}</li>`,
    shop: `{% layout "layout" %}{% block body %}{% assign cheapest = items | sort: "price" | first %}
      <h1>{{ items.size }} teas from {{ cheapest.price }}</h1>
      <ul>{% for item in items %}{% render "card", item: item %}{% endfor %}</ul>{% endblock %}`,
  },
});

export default {
  async fetch(request) {
    const items = Array.from({ length: Number(new URL(request.url).searchParams.get("count")) }, (_, id) => ({
      name: `Thé <${id}> & biscuits`,
      price: 3 + ((id * 7) % 11) / 4,
      stock: id % 3,
      tags: ["leaf", id % 2 ? "green" : "black"],
    }));
    const page = await liquid.renderFile("shop", { title: "tea shop", items });
    return new Response(page, { headers: { "content-type": "text/html; charset=utf-8" } });
  },
};
