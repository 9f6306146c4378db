mod components;
mod fields;
mod lists;
mod materials;
