<template><h1>About the shop</h1></template>
