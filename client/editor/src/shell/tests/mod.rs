mod dock;
mod fields;
mod focus;
mod layout;
mod registry;
