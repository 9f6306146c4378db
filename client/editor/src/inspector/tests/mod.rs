mod components;
mod fields;
mod materials;
