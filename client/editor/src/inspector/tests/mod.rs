mod components;
mod custom;
mod fields;
mod lists;
mod materials;
mod numbers;
