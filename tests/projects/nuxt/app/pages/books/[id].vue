<script setup>
const { data } = await useFetch(`/api/books/${useRoute().params.id}`);
if (!data.value) throw createError({ statusCode: 404, statusMessage: "No such book" });
useHead({ title: data.value.title });
</script>

<template>
  <h1>{{ data.greeting }}, {{ data.title }}</h1>
</template>
